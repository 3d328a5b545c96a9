// Runs a script on a Flink cluster within this process, which is the quickest way that Flink has to start one.
// Each statement ends with a semicolon and a line's end.

import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;

public final class RunScript {
    public static void main(String[] args) throws Exception {
        TableEnvironment tables = TableEnvironment.create(EnvironmentSettings.inStreamingMode());
        for (String statement : Files.readString(Path.of(args[0])).split(";\n")) {
            tables.executeSql(statement).print();
        }
        System.exit(0);
    }
}
