import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import scala.collection.JavaConverters;

/** Takes one statement from each connection, and answers with its rows as text, or with its error, in JSON. */
public class SparkQueries {
    public static void main(String[] arguments) throws Exception {
        SparkSession spark = SparkSession.builder().enableHiveSupport().getOrCreate();
        spark.sparkContext().setLogLevel("ERROR");
        ServerSocket server = new ServerSocket();
        server.setReuseAddress(true);
        server.bind(new InetSocketAddress(InetAddress.getByName(arguments[0]), Integer.parseInt(arguments[1])));
        System.out.println("listening");
        while (true) {
            try (Socket client = server.accept()) {
                String sql = new String(client.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
                client.getOutputStream().write(new ObjectMapper().writeValueAsBytes(answer(spark, sql)));
            }
        }
    }

    private static Map<String, Object> answer(SparkSession spark, String sql) {
        try {
            // Otherwise it would go on with the files that it has seen before.
            spark.sessionState().catalog().invalidateAllCachedTables();
            Dataset<Row> result = spark.sql(sql);
            String[] names = new String[result.columns().length];
            Arrays.setAll(names, i -> "c" + i);
            Column[] texts = Arrays.stream(names).map(name -> new Column(name).cast("string")).toArray(Column[]::new);
            List<Object> rows = new ArrayList<>();
            for (Row row : result.toDF(names).select(texts).collectAsList())
                rows.add(JavaConverters.seqAsJavaList(row.toSeq()));
            return Map.of("rows", rows);
        } catch (Exception failure) {
            return Map.of("error", failure.toString());
        }
    }
}
