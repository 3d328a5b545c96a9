// A NameNode and a DataNode in one process, on loopback, for hdfs.py.
// Arguments: a folder, and then each NameNode's RPC port and web port. Two make the name service "pair".
// It writes the number of the active NameNode to the file "active", and obeys the one in the file "wanted".

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;

public final class MiniHdfs {
    public static void main(String[] args) throws Exception {
        Path folder = Path.of(args[0]);
        boolean isPair = args.length > 3;
        MiniDFSNNTopology.NSConf service = new MiniDFSNNTopology.NSConf(isPair ? "pair" : null);
        for (int i = 1; i < args.length; i += 2) {
            service.addNN(new MiniDFSNNTopology.NNConf(isPair ? "nn" + i / 2 : null)
                    .setIpcPort(Integer.parseInt(args[i])).setHttpPort(Integer.parseInt(args[i + 1])));
        }
        Configuration conf = new Configuration();
        conf.set("hadoop.tmp.dir", folder + "/tmp");
        conf.set("dfs.replication", "1");
        conf.set("dfs.blocksize", "1048576");
        // Only for its own datanode, which is a client when it serves WebHDFS.
        conf.set("dfs.client.failover.proxy.provider.pair",
                "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
        conf.set("dfs.client.block.write.locateFollowingBlock.initial.delay.ms", "10");
        MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, new File(folder + "/data"))
                .nnTopology(new MiniDFSNNTopology().addNameservice(service)).numDataNodes(1).build();
        for (int active = -1; ; Thread.sleep(50)) {
            int wanted = Integer.parseInt(Files.readString(folder.resolve("wanted")));
            if (wanted == active) {
                continue;
            }
            if (isPair) {
                cluster.transitionToStandby(1 - wanted);
                cluster.transitionToActive(wanted);
            }
            cluster.waitActive();
            active = wanted;
            Files.writeString(folder.resolve("active"), String.valueOf(active));
        }
    }
}
