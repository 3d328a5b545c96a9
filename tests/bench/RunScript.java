// Runs a script on a Flink cluster within this process, which is the quickest way that Flink has to start one.
// Each statement ends with a semicolon and a line's end. Arguments after the script's name are settings: key=value.

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.TableResult;

public final class RunScript {
    public static void main(String[] args) throws Exception {
        Configuration settings = new Configuration();
        for (String key : new String[] {"rest.bind-address", "jobmanager.bind-host", "taskmanager.bind-host"}) {
            settings.setString(key, "127.0.0.1");
        }
        for (int i = 1; i < args.length; i++) {
            settings.setString(args[i].split("=", 2)[0], args[i].split("=", 2)[1]);
        }
        TableEnvironment tables = TableEnvironment.create(settings);
        for (String statement : Files.readString(Path.of(args[0])).split(";\n")) {
            TableResult result = tables.executeSql(statement);
            if (statement.strip().startsWith("INSERT")) {
                result.await();
            } else {
                result.print();
            }
        }
        System.exit(0);
    }
}
