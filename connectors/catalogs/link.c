#include "connectors/catalogs/link.h"

#include "common/options.h"
#include "connectors/jdbc/jdbc.h"

weir_status catalog_link_open(catalog_link *link, const weir_context *catalog, const char *url, jdbc_use use,
                              weir_error *err) {
    *link = (catalog_link){.table = {.name = catalog->table->name, .options = {.table = jdbc_options}},
                           .context = *catalog};
    link->context.table = &link->table;
    options_set(&link->table.options, &(weir_property){.key = "url", .value = (char *)url});
    for (int i = 0; i < 2; i++) {
        const weir_property *given = weir_option_given(&catalog->table->options, i ? "password" : "username");
        if (given) options_set(&link->table.options, given);
    }
    return jdbc_connect(&link->context, use, &link->session, err);
}

void catalog_link_close(catalog_link *link) {
    jdbc_disconnect(link->session);
    options_free(&link->table.options);
    *link = (catalog_link){0};
}
