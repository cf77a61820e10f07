package pgaq.bench;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import jakarta.jms.ConnectionFactory;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import javax.sql.DataSource;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.config.storage.DatabaseStorageConfiguration;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.embedded.EmbeddedActiveMQ;
import org.apache.activemq.artemis.jms.client.ActiveMQConnectionFactory;

/** An ActiveMQ Artemis broker in this process, which its clients reach over loopback. Each commit is on disk. */
final class Artemis {
    private static final int TRIAL_WRITES = 250;
    private static final int BLOCK_BYTES = 4096;
    /** As in the configuration that {@code artemis create} writes. */
    private static final int JOURNAL_FILES = 10;

    private Artemis() {
    }

    /** As shipped, the store gathers commits for 5 ms before it writes them. Tuned, it writes as soon as it can. */
    static ConnectionFactory withJdbcStore(DataSource pool, String folder, boolean tuned) throws Exception {
        DatabaseStorageConfiguration store = new DatabaseStorageConfiguration();
        store.setDataSource(pool);
        if (tuned) {
            store.setJdbcJournalSyncPeriodMillis(0);
        }
        return start(new ConfigurationImpl().setStoreConfiguration(store), folder);
    }

    /** Like {@code artemis create}, this has the journal gather commits for as long as the disk takes to write. */
    static ConnectionFactory withJournal(String folder) throws Exception {
        return start(new ConfigurationImpl().setJournalType(JournalType.NIO)
                .setJournalBufferTimeout_NIO(nanosToWrite(folder)).setJournalPoolFiles(JOURNAL_FILES), folder);
    }

    private static int nanosToWrite(String folder) throws IOException {
        try (FileChannel file = FileChannel.open(Path.of(folder, "trial"), CREATE, WRITE)) {
            file.write(ByteBuffer.allocate(TRIAL_WRITES * BLOCK_BYTES));
            file.force(true);
            long began = System.nanoTime();
            for (long i = 0; i < TRIAL_WRITES; i++) {
                file.write(ByteBuffer.allocate(BLOCK_BYTES), i * BLOCK_BYTES);
                file.force(false);
            }
            return (int) ((System.nanoTime() - began) / TRIAL_WRITES);
        }
    }

    private static ConnectionFactory start(Configuration broker, String folder) throws Exception {
        String address;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getByName("127.0.0.1"))) {
            address = "tcp://127.0.0.1:" + free.getLocalPort();
        }
        broker.setBrokerInstance(new File(folder));
        broker.setSecurityEnabled(false).setJMXManagementEnabled(false).addAcceptorConfiguration("core", address)
                .addQueueConfiguration(QueueConfiguration.of(Load.QUEUE).setRoutingType(RoutingType.ANYCAST));
        new EmbeddedActiveMQ().setConfiguration(broker).start();
        return new ActiveMQConnectionFactory(address + "?cacheDestinations=true");
    }
}
