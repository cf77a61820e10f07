package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.ats.arjuna.common.recoveryPropertyManager;
import com.arjuna.ats.arjuna.recovery.RecoveryManager;
import com.arjuna.ats.internal.jta.recovery.arjunacore.XARecoveryModule;
import com.arjuna.ats.jta.common.jtaPropertyManager;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.TransactionRolledBackException;
import jakarta.jms.XAConnection;
import jakarta.jms.XAJMSContext;
import jakarta.jms.XASession;
import jakarta.transaction.RollbackException;
import jakarta.transaction.Status;
import jakarta.transaction.TransactionManager;
import java.nio.file.Path;
import java.sql.SQLException;
import java.util.List;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.jboss.narayana.jta.jms.JmsXAResourceRecoveryHelper;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.postgresql.core.BaseConnection;
import org.postgresql.xa.PGXAConnection;
import org.postgresql.xa.PGXADataSource;

/** Narayana commits a JMS session together with a JDBC connection of its own. */
class XaTest extends SpringCase {
    private static final int CRASHED = 9;

    @TempDir
    private static Path log;
    private static TransactionManager manager;

    private String replies;
    private Worker worker;

    @BeforeAll
    static void startNarayana() throws Exception {
        manager = narayana(log.toString(), TestDatabase.NAME);
    }

    /** Recovery sees the prepared transactions of this node only. */
    private static TransactionManager narayana(String folder, String database) throws Exception {
        String node = database.substring(0, 20);
        System.setProperty("ObjectStoreEnvironmentBean.objectStoreDir", folder);
        arjPropertyManager.getCoreEnvironmentBean().setNodeIdentifier(node);
        arjPropertyManager.getCoordinatorEnvironmentBean().setTransactionStatusManagerEnable(false);
        arjPropertyManager.getCoordinatorEnvironmentBean().setDefaultTimeout(0);
        recoveryPropertyManager.getRecoveryEnvironmentBean().setRecoveryBackoffPeriod(1);
        jtaPropertyManager.getJTAEnvironmentBean().setXaRecoveryNodes(List.of(node));
        jtaPropertyManager.getJTAEnvironmentBean().setOrphanSafetyInterval(0);
        return com.arjuna.ats.jta.TransactionManager.transactionManager();
    }

    private static String url() {
        return TestDatabase.unpooled("xa").getUrl() + "&user=" + TestDatabase.OWNER
                + "&password=" + TestDatabase.PASSWORD;
    }

    /** Takes a message, writes it through the other connection, and replies. */
    private static final class Worker {
        private final PgaqXAConnectionFactory factory;
        private final XAConnection connection;
        private final XASession session;
        private final javax.sql.XAConnection database;
        private final java.sql.Connection jdbc;

        Worker(String url) throws JMSException, SQLException {
            PGXADataSource source = new PGXADataSource();
            source.setUrl(url);
            factory = new PgaqXAConnectionFactory(source);
            connection = factory.createXAConnection();
            connection.start();
            session = connection.createXASession();
            database = source.getXAConnection();
            jdbc = database.getConnection();
        }

        void begin(XAResource... resources) throws Exception {
            manager.begin();
            for (XAResource resource : resources) {
                manager.getTransaction().enlistResource(resource);
            }
        }

        void handle(String queue, String table, String replies) throws Exception {
            String text = text(session.createConsumer(new PgaqQueue(queue)));
            Sql.run(jdbc, "insert into " + table + " values (?)", text);
            session.createProducer(new PgaqQueue(replies)).send(session.createTextMessage(text));
        }
    }

    /** A process that dies when its JMS session is prepared, and its other connection is not, or has committed. */
    static final class Crashing extends PGXAConnection {
        private final boolean diesAtPrepare;

        Crashing(java.sql.Connection jdbc, boolean diesAtPrepare) throws SQLException {
            super(jdbc.unwrap(BaseConnection.class));
            this.diesAtPrepare = diesAtPrepare;
        }

        public static void main(String[] arguments) throws Exception {
            manager = narayana(arguments[0], arguments[1]);
            Worker worker = new Worker(arguments[2]);
            XAResource jms = worker.session.getXAResource();
            if ("prepare".equals(arguments[3])) {
                worker.begin(jms, new Crashing(worker.jdbc, true));
            } else {
                worker.begin(new Crashing(worker.jdbc, false), jms);
            }
            worker.handle(arguments[4], arguments[5], arguments[6]);
            manager.commit();
        }

        @Override
        public int prepare(Xid xid) throws XAException {
            if (diesAtPrepare) {
                Runtime.getRuntime().halt(CRASHED);
            }
            return super.prepare(xid);
        }

        @Override
        public void commit(Xid xid, boolean onePhase) throws XAException {
            super.commit(xid, onePhase);
            Runtime.getRuntime().halt(CRASHED);
        }
    }

    @BeforeEach
    void sendAnOrder() throws Exception {
        replies = queue().getQueueName();
        worker = new Worker(url());
        send(new PgaqQueue(queue), "order");
    }

    @AfterEach
    void closeWorker() throws Exception {
        worker.connection.close();
        worker.database.close();
    }

    /** Narayana rolls back from a thread of its own, and the worker does not know until it commits. */
    @Test
    void afterATimeoutTheSessionRefusesWorkUntilItsNextTransaction() throws Exception {
        MessageProducer producer = worker.session.createProducer(new PgaqQueue(replies));
        MessageConsumer consumer = worker.session.createConsumer(new PgaqQueue(queue));
        manager.setTransactionTimeout(1);
        try {
            worker.begin(worker.session.getXAResource());
            await(Status.STATUS_ROLLEDBACK, manager::getStatus);
            assertThrows(TransactionRolledBackException.class,
                    () -> producer.send(worker.session.createTextMessage("late")));
            assertThrows(TransactionRolledBackException.class, consumer::receiveNoWait);
        } finally {
            manager.setTransactionTimeout(0);
            manager.rollback();
        }
        worker.begin(worker.session.getXAResource());
        producer.send(worker.session.createTextMessage(text(consumer)));
        manager.commit();
        assertEquals(List.of("", "order"), List.of(waiting(queue), waiting(replies)));
    }

    private void beginAndHandle() throws Exception {
        worker.begin(worker.session.getXAResource(), worker.database.getXAResource());
        worker.handle(queue, table, replies);
    }

    private List<String> orderRowAndReply() throws SQLException {
        return List.of(waiting(queue), written(), waiting(replies));
    }

    private static String prepared() throws SQLException {
        return sql("select count(*) from pg_prepared_xacts where database = current_database()");
    }

    @Test
    void aRollbackIsAFailedAttemptAndACommitStoresEverything() throws Exception {
        beginAndHandle();
        manager.rollback();
        assertEquals(List.of("order", "", ""), orderRowAndReply());
        assertEquals("1", sql("select attempts from pgaq.messages(?)", queue));

        beginAndHandle();
        worker.session.close();
        manager.commit();
        assertEquals(List.of("", "order", "order"), orderRowAndReply());
    }

    @Test
    void ifEitherResourceCannotCommitNeitherDoes() throws Exception {
        beginAndHandle();
        Sql.run(worker.jdbc, "insert into " + table + " values ('order')");
        assertThrows(RollbackException.class, manager::commit);

        beginAndHandle();
        assertThrows(SQLException.class,
                () -> Sql.run(((PgaqSession) worker.session).getDBConnection(), "select 1 / 0"));
        assertThrows(RollbackException.class, manager::commit);

        assertEquals(List.of("order", "", ""), orderRowAndReply());
        assertEquals("2", sql("select attempts from pgaq.messages(?)", queue));
        assertEquals("0", prepared());
    }

    /** To notify it would make the transaction unfit to be prepared. */
    @Test
    void anXaContextSendsToAConsumerThatIsWaiting() throws Exception {
        Sql.run(worker.jdbc, "select pgaq.set_idle(?, true)", replies);
        try (XAJMSContext context = worker.factory.createXAContext()) {
            worker.begin(context.getXAResource(), worker.database.getXAResource());
            assertNull(context.createConsumer(new PgaqQueue(replies)).receiveNoWait());
            context.createProducer().send(new PgaqQueue(replies), "hello");
            assertEquals("", waiting(replies));
            manager.commit();
        }
        assertEquals("hello", waiting(replies));
    }

    @Test
    void recoveryEndsWhatACrashHasLeftPrepared() throws Exception {
        RecoveryManager recovery = RecoveryManager.manager(RecoveryManager.DIRECT_MANAGEMENT);
        XARecoveryModule.getRegisteredXARecoveryModule()
                .addXAResourceRecoveryHelper(new JmsXAResourceRecoveryHelper(worker.factory));
        try {
            crashAt("prepare");
            recover(recovery);
            assertEquals(List.of("order", "", ""), orderRowAndReply());

            crashAt("commit");
            assertEquals(List.of("order", ""), List.of(written(), waiting(replies)));
            recover(recovery);
            assertEquals(List.of("", "order", "order"), orderRowAndReply());
        } finally {
            recovery.terminate();
        }
    }

    private void crashAt(String call) throws Exception {
        Process process = new ProcessBuilder(Jvm.command(Crashing.class,
                log.toString(), TestDatabase.NAME, url(), call, queue, table, replies))
                .redirectErrorStream(true).start();
        String output = new String(process.getInputStream().readAllBytes());
        assertEquals(CRASHED, process.waitFor(), output);
        assertEquals("1", prepared());
        assertNull(session.createConsumer(new PgaqQueue(queue)).receiveNoWait());
    }

    private static void recover(RecoveryManager recovery) throws Exception {
        await("0", () -> {
            recovery.scan();
            return prepared();
        });
    }
}
