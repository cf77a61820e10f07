package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.zaxxer.hikari.HikariDataSource;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.MessageListener;
import jakarta.jms.TransactionRolledBackRuntimeException;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.dao.DataAccessException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.jms.connection.CachingConnectionFactory;
import org.springframework.jms.connection.JmsTransactionManager;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Spring with no Boot, as in an application that has changed only its connection factory. */
class SpringTransactionsTest extends SpringCase {
    private DataSource source;
    private JmsTemplate jms;
    private TransactionTemplate transaction;

    @BeforeEach
    void useTheSharedPool() {
        use(TestDatabase.POOL);
    }

    private void use(DataSource pool) {
        source = pool;
        jms = transacted(new PgaqConnectionFactory(pool));
        transaction = new TransactionTemplate(new DataSourceTransactionManager(pool));
    }

    private static JmsTemplate transacted(ConnectionFactory factory) {
        JmsTemplate template = new JmsTemplate(factory);
        template.setSessionTransacted(true);
        template.setReceiveTimeout(PATIENCE);
        return template;
    }

    private static HikariDataSource pool(int size, boolean autoCommit) {
        HikariDataSource pool = new HikariDataSource();
        pool.setDataSource(TestDatabase.unpooled("spring"));
        pool.setMinimumIdle(0);
        pool.setMaximumPoolSize(size);
        pool.setAutoCommit(autoCommit);
        return pool;
    }

    private void writeAndSend(String text, boolean commit) {
        transaction.executeWithoutResult(status -> {
            jms.convertAndSend(queue, text);
            write(source, text);
            if (!commit) {
                status.setRollbackOnly();
            }
        });
    }

    /** Only the transaction that has sent a message sees it before the commit. */
    private void assertSendIsInTheDatabaseTransaction() throws Exception {
        writeAndSend("undone", false);
        transaction.executeWithoutResult(status -> {
            jms.convertAndSend(queue, "kept");
            write(source, "kept");
            assertEquals(1, new JdbcTemplate(source)
                    .queryForObject("select count(*) from pgaq.messages(?)", Integer.class, queue));
        });
        assertEquals(List.of("kept", "kept"), List.of(written(), waiting(queue)));
    }

    @Test
    void aSendCommitsWithTheWritesOnOneConnection() throws Exception {
        try (HikariDataSource pool = pool(1, true)) {
            use(pool);
            assertSendIsInTheDatabaseTransaction();
        }
    }

    @Test
    void aSessionThatJoinsGivesItsOwnConnectionBack() throws Exception {
        try (HikariDataSource pool = pool(2, true)) {
            use(pool);
            try (JMSContext context = jms.getConnectionFactory().createContext(JMSContext.SESSION_TRANSACTED)) {
                JMSConsumer consumer = context.createConsumer(context.createQueue(queue));
                transaction.executeWithoutResult(status -> {
                    consumer.receiveNoWait();
                    assertEquals(1, pool.getHikariPoolMXBean().getActiveConnections());
                });
            }
        }
    }

    @Test
    void itJoinsThroughSpringsProxyAndCache() throws Exception {
        use(new TransactionAwareDataSourceProxy(TestDatabase.POOL));
        CachingConnectionFactory cache = new CachingConnectionFactory(jms.getConnectionFactory());
        try {
            jms = transacted(cache);
            assertSendIsInTheDatabaseTransaction();
        } finally {
            cache.destroy();
        }
    }

    @Test
    void aSessionThatIsNotTransactedSendsAtOnceAndCommitsNothingElse() throws Exception {
        use(new TransactionAwareDataSourceProxy(TestDatabase.POOL));
        transaction.executeWithoutResult(status -> {
            write(source, "undone");
            new JmsTemplate(jms.getConnectionFactory()).convertAndSend(queue, "alarm");
            status.setRollbackOnly();
        });
        assertEquals(List.of("", "alarm"), List.of(written(), waiting(queue)));
    }

    /** Spring gives a template the session that the thread has on its factory, whatever the template's settings. */
    @Test
    void onlyATemplateWithItsOwnFactorySendsAtOnceFromAListener() throws Exception {
        String alarms = queue("max_attempts => 1").getQueueName();
        PgaqListenerContainer container = new PgaqListenerContainer();
        container.setConnectionFactory(jms.getConnectionFactory());
        container.setDestinationName(queue);
        container.setErrorHandler(error -> { });
        container.setMessageListener((MessageListener) message -> {
            new JmsTemplate(jms.getConnectionFactory()).convertAndSend(alarms, "same");
            new JmsTemplate(new PgaqConnectionFactory(source)).convertAndSend(alarms, "own");
            throw new IllegalStateException("no stock");
        });
        container.afterPropertiesSet();
        container.start();
        try {
            jms.convertAndSend(queue, "order");
            await("3 java.lang.IllegalStateException: no stock", () -> death(queue, "order"));
            assertEquals("own own own", waiting(alarms));
        } finally {
            container.shutdown();
        }
    }

    @Test
    void aReceiveThatIsRolledBackIsAFailedAttempt() throws Exception {
        jms.convertAndSend(queue, "order");
        for (boolean commit : List.of(false, true)) {
            transaction.executeWithoutResult(status -> {
                write(source, (String) jms.receiveAndConvert(queue));
                if (!commit) {
                    status.setRollbackOnly();
                }
            });
            assertEquals(commit ? null : "1 the transaction was rolled back",
                    sql("select attempts || ' ' || last_error from pgaq.messages(?)", queue));
        }
        assertEquals("order", written());
    }

    @Test
    void innerTransactionsAndSavepointsEndOnTheirOwn() throws Exception {
        TransactionTemplate outer = transaction;
        transaction = new TransactionTemplate(outer.getTransactionManager());
        outer.executeWithoutResult(status -> {
            jms.convertAndSend(queue, "before");
            transaction.setPropagationBehavior(TransactionDefinition.PROPAGATION_NESTED);
            writeAndSend("nested", false);
            jms.convertAndSend(queue, "after");
        });
        outer.executeWithoutResult(status -> {
            jms.convertAndSend(queue, "outer");
            transaction.setPropagationBehavior(TransactionDefinition.PROPAGATION_REQUIRES_NEW);
            writeAndSend("new", true);
            jms.convertAndSend(queue, "outer");
            status.setRollbackOnly();
        });
        assertEquals(List.of("new", "before after new"), List.of(written(), waiting(queue)));
    }

    @Test
    void aCommitThatCannotHappenIsAnError() throws Exception {
        assertThrows(TransactionRolledBackRuntimeException.class, () -> transaction.executeWithoutResult(status -> {
            jms.convertAndSend(queue, "swallowed");
            assertThrows(DataAccessException.class, () -> new JdbcTemplate(source).execute("select 1 / 0"));
        }));
        assertThrows(TransactionRolledBackRuntimeException.class, () -> transaction.executeWithoutResult(status -> {
            jms.convertAndSend(queue, "taken back");
            jms.execute(joined -> {
                joined.rollback();
                return null;
            });
        }));
        assertEquals("", waiting(queue));
    }

    /** Without autocommit, nothing commits these by chance when the connection goes back to the pool. */
    @Test
    void whatCallbacksSendAfterTheCommitIsNotLost() throws Exception {
        TransactionSynchronization callbacks = new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                jms.convertAndSend(queue, "commit");
            }

            @Override
            public void afterCompletion(int status) {
                jms.convertAndSend(queue, "completion");
            }
        };
        try (HikariDataSource pool = pool(3, false)) {
            use(pool);
            for (boolean sendsBefore : List.of(true, false)) {
                transaction.executeWithoutResult(status -> {
                    TransactionSynchronizationManager.registerSynchronization(callbacks);
                    if (sendsBefore) {
                        jms.convertAndSend(queue, "inside");
                    }
                });
            }
        }
        assertEquals("inside commit completion commit completion", waiting(queue));
    }

    @Test
    void aTransactionThatCannotHoldTheMessageSendsItAfterItsCommit() throws Exception {
        transaction.setReadOnly(true);
        transaction.executeWithoutResult(status -> jms.convertAndSend(queue, "read-only"));

        TransactionTemplate elsewhere =
                new TransactionTemplate(new DataSourceTransactionManager(TestDatabase.unpooled("elsewhere")));
        try (HikariDataSource pool = pool(2, false)) {
            use(pool);
            elsewhere.executeWithoutResult(status -> {
                new JdbcTemplate(pool).execute("select 1");
                jms.convertAndSend(queue, "elsewhere");
            });
        }
        assertEquals("read-only elsewhere", waiting(queue));
    }

    @Test
    void aJmsTransactionAroundTheDatabasesKeepsItsSession() throws Exception {
        new TransactionTemplate(new JmsTransactionManager(jms.getConnectionFactory())).executeWithoutResult(status -> {
            jms.convertAndSend(queue, "outer");
            writeAndSend("inner", true);
            status.setRollbackOnly();
        });
        assertEquals(List.of("inner", "inner"), List.of(written(), waiting(queue)));
    }

    @Test
    void springsOwnContainerCommitsTheListenersWritesWithTheMessage() throws Exception {
        DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
        container.setConnectionFactory(factory);
        container.setTransactionManager(transaction.getTransactionManager());
        container.setSessionTransacted(true);
        container.setDestinationName(queue);
        container.setErrorHandler(error -> { });
        container.setMessageListener((SessionAwareMessageListener<?>) (message, own) -> {
            write(source, message.getBody(String.class) + message.getIntProperty("JMSXDeliveryCount"));
            if (!message.getJMSRedelivered()) {
                throw new IllegalStateException("not yet");
            }
        });
        container.afterPropertiesSet();
        container.start();
        try {
            jms.convertAndSend(queue, "attempt");
            await("attempt2", this::written);
            assertEquals("", waiting(queue));
        } finally {
            container.shutdown();
        }
    }
}
