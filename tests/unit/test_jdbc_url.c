#include "connectors/postgres/url.h"
#include "unit.h"

static pg_url parse(const char *text) {
    pg_url url;
    weir_error err;
    assert_ok(pg_url_parse(text, &url, &err), &err);
    return url;
}

static void test_hosts_and_database(void **state) {
    (void)state;
    pg_url url = parse("jdbc:opengauss://db-1.example:15400,db2,[::1]:6000/my%20shop");
    static const url_host expected[] = {{"db-1.example", "15400"}, {"db2", "5432"}, {"::1", "6000"}};
    assert_int_equal(url.host_count, WEIR_COUNT(expected));
    for (size_t i = 0; i < WEIR_COUNT(expected); i++) {
        assert_string_equal(url.hosts[i].name, expected[i].name);
        assert_string_equal(url.hosts[i].port, expected[i].port);
    }
    assert_string_equal(pg_url_get(&url, "dbname"), "my shop");
    assert_int_equal(url.connect_timeout_ms, -1);
    pg_url_free(&url);

    url = parse("jdbc:postgresql:shop");
    assert_string_equal(url.hosts[0].name, "localhost");
    assert_string_equal(pg_url_get(&url, "dbname"), "shop");
    pg_url_free(&url);

    url = parse("jdbc:gbase8c://h/");
    assert_null(pg_url_get(&url, "dbname"));
    pg_url_free(&url);
}

static void test_parameters(void **state) {
    (void)state;
    pg_url url = parse("jdbc:gaussdb://h/d?user=ann&password=a%26b=c@&currentSchema=x,y&options=-c+work_mem%3D8MB"
                       "&connectTimeout=3&socketTimeout=7&reWriteBatchedInserts=true&targetServerType=Master&");
    assert_string_equal(pg_url_get(&url, "user"), "ann");
    assert_string_equal(pg_url_get(&url, "password"), "a&b=c@");
    assert_string_equal(pg_url_get(&url, "options"), "-c work_mem=8MB");
    assert_string_equal(url.search_path, "x,y");
    assert_int_equal(url.connect_timeout_ms, 3000);
    assert_int_equal(url.socket_timeout_ms, 7000);
    assert_int_equal(url.role, PG_PRIMARY);
    pg_url_free(&url);
}

static void test_a_demand_for_tls_is_kept(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"ssl", "verify-full"},
        {"ssl=true", "verify-full"},
        {"SSL=TRUE&ssl=false", "verify-full"},
        {"ssl=true&sslmode=require", "require"},
        {"ssl=true&sslfactory=org.postgresql.ssl.NonValidatingFactory", "require"},
        {"useSSL=true", "require"},
        {"sslMode=Verify-CA&ssl=false", "verify-ca"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        char *text = weir_format("jdbc:postgresql://h/d?%s", cases[i][0]);
        pg_url url = parse(text);
        assert_string_equal(pg_url_get(&url, "sslmode"), cases[i][1]);
        pg_url_free(&url);
        free(text);
    }
}

static void test_errors_say_what_is_wrong_and_keep_the_password(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"//h:0/d", "port"},
        {"//h:5432x/d", "port"},
        {"//[::1/d", "host name"},
        {"//%2Ftmp/d?sslmode=require", "host name"},
        {"//h/d?sslmod=require", "'sslmod' is not supported"},
        {"//h/d?ssl=yes", "true|false"},
        {"//h/d?ssl=true&sslmode=prefer", "allows plain text"},
        {"//h/d?sslfactory=com.example.Factory", "'sslfactory' must be"},
        {"//h/d?connectTimeout=1s", "seconds"},
        {"//ann:hunter2@h/d", "account before its host"},
        {"//ann:12?hunter2@h/d", "not supported"},
        {"//h/d;password=hunter2", "before its '?'"},
        {"//h/d?user=ann;password=hunter2", "lacks a '&'"},
        {"//h/d?password=x&hunter2", "not supported"},
        {"//h/d?password=hunter2%", "'%'"},
        {"//h/d?password=hunter2%00", "'%'"},
    };
    for (size_t i = 0; i < WEIR_COUNT(cases); i++) {
        char *text = weir_format("jdbc:postgresql:%s", cases[i][0]);
        pg_url url;
        weir_error err;
        assert_int_equal(pg_url_parse(text, &url, &err), WEIR_INVALID);
        assert_contains(err.message, cases[i][1]);
        assert_null(strstr(err.message, "hunter2"));
        assert_null(strstr(err.hint, "hunter2"));
        pg_url_free(&url);
        free(text);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_hosts_and_database),
        cmocka_unit_test(test_parameters),
        cmocka_unit_test(test_a_demand_for_tls_is_kept),
        cmocka_unit_test(test_errors_say_what_is_wrong_and_keep_the_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
