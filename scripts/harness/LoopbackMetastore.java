import java.lang.reflect.Method;
import java.net.InetSocketAddress;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;
import org.apache.thrift.transport.TTransportFactory;

/** Serves Hive's own handler, of version 2, 3 or 4. Before 4, Hive's main program listens on every address. */
public class LoopbackMetastore {
    private static final String HIVE = "org.apache.hadoop.hive.";

    public static void main(String[] arguments) throws Exception {
        Thread.currentThread().setUncaughtExceptionHandler((thread, failure) -> {
            failure.printStackTrace();
            System.exit(1);
        });
        int version = Integer.parseInt(arguments[0]);
        Configuration conf = (Configuration) (version == 2
            ? named("conf.HiveConf").getConstructor().newInstance()
            : named("metastore.conf.MetastoreConf").getMethod("newMetastoreConf").invoke(null));
        Class<?> confClass = version == 2 ? conf.getClass() : Configuration.class;
        Object base = version == 4
            ? named("metastore.HMSHandler").getConstructor(String.class, confClass).newInstance("test", conf)
            : named("metastore.HiveMetaStore$HMSHandler")
                .getConstructor(String.class, confClass, boolean.class).newInstance("test", conf, false);
        Method wrap = named(version == 4 ? "metastore.HMSHandlerProxyFactory" : "metastore.RetryingHMSHandler")
            .getMethod("getProxy", confClass, IHMSHandler.class, boolean.class);
        ThriftHiveMetastore.Iface handler = (IHMSHandler) wrap.invoke(null, conf, base, false);
        Class<?> transports =
            named((version == 2 ? "thrift" : "metastore.security") + ".TUGIContainingTransport$Factory");
        TServerSocket socket = new TServerSocket(new InetSocketAddress(arguments[1], Integer.parseInt(arguments[2])));
        TThreadPoolServer server = new TThreadPoolServer(new TThreadPoolServer.Args(socket)
            .processor(new TUGIBasedProcessor<>(handler))
            .transportFactory((TTransportFactory) transports.getConstructor().newInstance()));
        System.out.println("listening");
        server.serve();
    }

    private static Class<?> named(String name) throws ClassNotFoundException {
        return Class.forName(HIVE + name);
    }
}
