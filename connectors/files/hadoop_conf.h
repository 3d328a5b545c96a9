/* What Weir needs of core-site.xml, hdfs-site.xml and hive-site.xml. The client reads it, and it travels in the job, so
 * no other host needs the files. It holds no password. */
#ifndef CONNECTORS_FILES_HADOOP_CONF_H
#define CONNECTORS_FILES_HADOOP_CONF_H

#include "common/options.h"

/* The name to give to HDFS and the metastore. */
#define HADOOP_USER_KEY "weir.user"

/* Either folder may be NULL. Without the first, HADOOP_CONF_DIR or HADOOP_HOME names it. Free conf with options_free.
 */
weir_status hadoop_conf_load(const char *hadoop_folder, const char *hive_folder, weir_options *conf, weir_error *err);
const char *hadoop_conf_get(const weir_options *conf, const char *key, const char *fallback);

#endif
