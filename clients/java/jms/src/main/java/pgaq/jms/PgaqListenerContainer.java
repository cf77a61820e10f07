package pgaq.jms;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.sql.SQLException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.transaction.support.DefaultTransactionDefinition;
import org.springframework.transaction.support.TransactionTemplate;

/**
 * A listener container for Spring that runs each listener in the database transaction that holds its message. If the
 * listener throws, its writes are undone, and the exception is kept as the reason for a failed attempt.
 *
 * <p>Spring's own container waits for a message inside the transaction, and so keeps a connection from the pool for
 * each idle consumer. This one waits between transactions.
 *
 * <p>Without a transaction manager, it uses one for plain JDBC on the connection factory's data source.
 */
public class PgaqListenerContainer extends DefaultMessageListenerContainer {
    private static final Duration RECOVERY_INTERVAL = Duration.ofSeconds(1);

    private final ThreadLocal<Attempt> attempts = new ThreadLocal<>();
    private final Set<Signal> awaited = ConcurrentHashMap.newKeySet();
    private final DefaultTransactionDefinition definition = new DefaultTransactionDefinition();

    /** What a thread has learnt during one transaction. */
    private static final class Attempt {
        private SpringTransaction transaction;
        private boolean received;
        private Throwable failure;

        /** Spring's wrappers name only the method. */
        String reason() {
            if (failure == null) {
                return null;
            }
            Throwable root = NestedExceptionUtils.getRootCause(failure);
            return root == null ? failure.toString() : root + "\nin " + failure;
        }
    }

    @SuppressWarnings("this-escape")
    public PgaqListenerContainer() {
        setSessionTransacted(true);
        setCacheLevel(CACHE_CONSUMER);
        setRecoveryInterval(RECOVERY_INTERVAL.toMillis());
        // To hand a message back would cost it an attempt.
        setAcceptMessagesWhileStopping(true);
    }

    @Override
    public void setTransactionName(String name) {
        super.setTransactionName(name);
        definition.setName(name);
    }

    @Override
    public void setTransactionTimeout(int seconds) {
        super.setTransactionTimeout(seconds);
        definition.setTimeout(seconds);
    }

    @Override
    public void initialize() {
        PgaqConnectionFactory factory = factory();
        if (getTransactionManager() == null) {
            setTransactionManager(new DataSourceTransactionManager(factory.dataSource()));
        }
        if (!isSessionTransacted() || getCacheLevel() < CACHE_CONSUMER) {
            throw new IllegalArgumentException("pgaq's listener container needs transacted sessions and "
                    + "CACHE_CONSUMER; for anything else, use a DefaultMessageListenerContainer");
        }
        super.initialize();
    }

    @Override
    public void shutdown() {
        try {
            super.shutdown();
        } finally {
            ListenerConnection.leave(this);
        }
    }

    @Override
    protected Connection createConnection() throws JMSException {
        return getClientId() == null ? ListenerConnection.join(factory(), this) : super.createConnection();
    }

    @Override
    protected void stopSharedConnection() {
        awaited.forEach(Signal::raise);
        super.stopSharedConnection();
    }

    /** A connection of pgaq's mends itself. To replace it would fail the listeners that are running. */
    @Override
    protected void refreshConnectionUntilSuccessful() {
        try {
            getSharedConnection();
        } catch (SharedConnectionNotInitializedException e) {
            super.refreshConnectionUntilSuccessful();
        }
    }

    /** To subscribe can take two of the pool's connections at once, so consumers do it in turn. */
    @Override
    protected MessageConsumer createListenerConsumer(Session session) throws JMSException {
        PgaqSession own = (PgaqSession) session;
        synchronized (own.connection()) {
            try {
                return super.createListenerConsumer(session);
            } finally {
                own.database().releaseConnections();
            }
        }
    }

    @Override
    protected boolean receiveAndExecute(Object invoker, Session session, MessageConsumer consumer) throws JMSException {
        PgaqSession own = (PgaqSession) session;
        long seen = own.signal().count();
        boolean received = handleNext(invoker, own, consumer);
        if (!received) {
            awaitMessage(own, (PgaqConsumer) consumer, seen);
        }
        return received;
    }

    @Override
    protected Message receiveMessage(MessageConsumer consumer) throws JMSException {
        Message message = consumer.receiveNoWait();
        attempts.get().received = message != null;
        return message;
    }

    @Override
    protected void handleListenerException(Throwable failure) {
        attempts.get().failure = failure;
        super.handleListenerException(failure);
    }

    /** Runs one transaction, and says whether it had a message. It throws only if it could not look for one. */
    private boolean handleNext(Object invoker, PgaqSession session, MessageConsumer consumer) throws JMSException {
        Attempt attempt = new Attempt();
        attempts.set(attempt);
        try {
            new TransactionTemplate(getTransactionManager(), definition).executeWithoutResult(status -> {
                attempt.transaction = join();
                attempt.transaction.deferReport();
                Errors.run(() -> doReceiveAndExecute(invoker, session, consumer, status));
            });
        } catch (RuntimeException e) {
            if (!attempt.received) {
                throw e;
            } else if (attempt.failure == null) {
                handleListenerException(e); // The commit has failed.
            }
        } finally {
            attempts.remove();
            if (attempt.transaction != null) {
                attempt.transaction.report(attempt.reason(), null);
            }
            session.database().releaseConnections();
        }
        return attempt.received;
    }

    private SpringTransaction join() {
        OuterTransaction current = Errors.get(() -> {
            try {
                return factory().settings().outerTransactions().current(true);
            } catch (SQLException e) {
                throw Errors.of(e);
            }
        });
        if (current instanceof SpringTransaction transaction) {
            return transaction;
        }
        throw new IllegalStateException("the listener's transaction manager must be one for JDBC or JPA, on the "
                + "data source of the PgaqConnectionFactory");
    }

    private void awaitMessage(PgaqSession session, PgaqConsumer consumer, long seen) throws JMSException {
        long longest = getReceiveTimeout() > 0 ? getReceiveTimeout() : DEFAULT_RECEIVE_TIMEOUT;
        long pause;
        try {
            pause = Math.min(consumer.nextPause(), TimeUnit.MILLISECONDS.toNanos(longest));
        } finally {
            session.database().releaseConnections();
        }
        awaited.add(session.signal());
        try {
            if (isRunning()) {
                session.signal().await(seen, pause);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.because(e, new JMSException("the thread was interrupted"));
        } finally {
            awaited.remove(session.signal());
        }
    }

    private PgaqConnectionFactory factory() {
        if (getConnectionFactory() instanceof PgaqConnectionFactory factory && factory.dataSource() != null) {
            return factory;
        }
        throw new IllegalArgumentException("pgaq's listener container needs a PgaqConnectionFactory itself, with no "
                + "cache or pool around it, and not one for XA");
    }
}
