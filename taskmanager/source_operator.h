/* The head of a source's chain: drives the connector's reader. These take an operator of class source_operator. */
#ifndef TASKMANAGER_SOURCE_OPERATOR_H
#define TASKMANAGER_SOURCE_OPERATOR_H

#include "taskmanager/operator.h"

weir_status source_poll(task_operator *op, weir_poll *result, weir_error *err);
weir_status source_add_split(task_operator *op, weir_bytes split, weir_error *err);
void source_no_more_splits(task_operator *op);

#endif
