package pgaq.jms;

import jakarta.jms.Connection;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.QueueConnection;
import jakarta.jms.QueueConnectionFactory;
import jakarta.jms.TopicConnection;
import jakarta.jms.TopicConnectionFactory;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import javax.sql.DataSource;

/**
 * The way into JMS on pgaq. It needs no broker, only a data source for a database that has pgaq installed:
 *
 * <pre>{@code
 * ConnectionFactory factory = new PgaqConnectionFactory(dataSource);
 * try (JMSContext context = factory.createContext()) {
 *     Queue mail = context.createQueue("mail");
 *     context.createProducer().send(mail, "hello");
 *     String text = context.createConsumer(mail).receiveBody(String.class);
 * }
 * }</pre>
 *
 * <p>A JMS queue is the pgaq queue of that name, and a topic is one with several consumers. A change of settings
 * applies to the connections that are made afterwards.
 */
public class PgaqConnectionFactory implements QueueConnectionFactory, TopicConnectionFactory {
    /** Gives connections as a user, or with null as the data source is set up to. */
    interface Login {
        ConnectionSource as(String user, String password);
    }

    /** Spring is an optional dependency. */
    private static final boolean HAS_SPRING = PgaqConnectionFactory.class.getClassLoader()
            .getResource("org/springframework/jdbc/datasource/ConnectionHolder.class") != null;

    private final Login login;
    private final DataSource dataSource;
    private final AtomicLong nextSweep = new AtomicLong(System.nanoTime());
    private volatile DataSource directDataSource;
    private volatile String clientId;
    private volatile Duration pollInterval = Duration.ofSeconds(1);
    private volatile AllowedClasses allowedClasses = AllowedClasses.NONE;
    private volatile OuterTransaction.Finder outerTransactions = OuterTransaction.Finder.NONE;

    /** While Spring has a transaction on this data source, a transacted session sends and receives in it. */
    @SuppressWarnings("this-escape")
    public PgaqConnectionFactory(DataSource dataSource) {
        Objects.requireNonNull(dataSource, "the data source is null");
        this.dataSource = HAS_SPRING ? SpringTransactions.withoutProxy(dataSource) : dataSource;
        this.login = (user, password) -> ConnectionSource.of(this.dataSource, user, password);
        if (HAS_SPRING) {
            outerTransactions = SpringTransactions.on(this.dataSource, this);
        }
    }

    PgaqConnectionFactory(Login login) {
        this.login = login;
        this.dataSource = null;
    }

    /** The client id of every connection. Only one such connection can then be open at a time. */
    public void setClientID(String clientId) {
        this.clientId = clientId;
    }

    /**
     * The classes that a received {@code ObjectMessage} may deserialise. By default there are none. A pattern is a
     * class's name, {@code com.shop.*} for a package, or {@code com.shop.**} to include its subpackages.
     */
    public void setAllowedClasses(String... patterns) {
        allowedClasses = new AllowedClasses(List.of(patterns));
    }

    /** The longest that a consumer waits before it looks again, should no notification come. The default is 1 s. */
    public void setPollInterval(Duration interval) {
        if (interval.isNegative() || interval.isZero()) {
            throw new IllegalArgumentException("the poll interval must be positive");
        }
        pollInterval = interval;
    }

    /**
     * Where each JMS connection gets the one database connection that listens and holds its temporary destinations.
     * Set it if the main data source leads to a pooler such as PgBouncer.
     */
    public void setDirectDataSource(DataSource dataSource) {
        directDataSource = dataSource;
    }

    /** Has sessions send and receive in transactions that somebody else manages. */
    public void setOuterTransactions(OuterTransaction.Finder finder) {
        outerTransactions = Objects.requireNonNull(finder, "the finder is null");
    }

    /** Null in a factory for XA. */
    final DataSource dataSource() {
        return dataSource;
    }

    final Settings settings() {
        return new Settings(pollInterval, allowedClasses, outerTransactions);
    }

    final ConnectionSource connections(String user, String password) {
        return login.as(user, password);
    }

    final Watcher watcher(String user, String password, Consumer<JMSException> onLoss) {
        DataSource direct = directDataSource;
        return new Watcher(direct == null ? login.as(user, password) : ConnectionSource.of(direct, user, password),
                direct != null, onLoss);
    }

    /** Checks that a new connection can log in, and gives it its client id. */
    final <C extends PgaqConnection> C prepare(C connection) throws JMSException {
        try {
            // A thread that has one of a pool's connections must not wait for a second.
            if (outerTransactions.current(true) == null) {
                try (java.sql.Connection jdbc = connection.connections().openWithAutoCommit()) {
                    if (isTimeToSweep()) {
                        Watcher.sweep(jdbc);
                    }
                }
            }
            if (clientId != null) {
                connection.setClientID(clientId);
            }
            return connection;
        } catch (SQLException e) {
            throw Errors.of(e);
        } catch (JMSException e) {
            connection.close();
            throw e;
        }
    }

    private boolean isTimeToSweep() {
        long now = System.nanoTime();
        long due = nextSweep.get();
        return now - due >= 0 && nextSweep.compareAndSet(due, now + Watcher.SWEEP_INTERVAL.toNanos());
    }

    @Override
    public Connection createConnection() throws JMSException {
        return createConnection(null, null);
    }

    @Override
    public Connection createConnection(String user, String password) throws JMSException {
        return prepare(new PgaqConnection(this, Domain.BOTH, user, password));
    }

    @Override
    public QueueConnection createQueueConnection() throws JMSException {
        return createQueueConnection(null, null);
    }

    @Override
    public QueueConnection createQueueConnection(String user, String password) throws JMSException {
        return prepare(new PgaqConnection(this, Domain.QUEUES, user, password));
    }

    @Override
    public TopicConnection createTopicConnection() throws JMSException {
        return createTopicConnection(null, null);
    }

    @Override
    public TopicConnection createTopicConnection(String user, String password) throws JMSException {
        return prepare(new PgaqConnection(this, Domain.TOPICS, user, password));
    }

    @Override
    public PgaqContext createContext() {
        return createContext(JMSContext.AUTO_ACKNOWLEDGE);
    }

    @Override
    public PgaqContext createContext(int sessionMode) {
        return createContext(null, null, sessionMode);
    }

    @Override
    public PgaqContext createContext(String user, String password) {
        return createContext(user, password, JMSContext.AUTO_ACKNOWLEDGE);
    }

    @Override
    public PgaqContext createContext(String user, String password, int sessionMode) {
        Errors.run(() -> PgaqSession.checkMode(sessionMode));
        PgaqConnection connection = Errors.get(() -> prepare(new PgaqConnection(this, Domain.BOTH, user, password)));
        return new PgaqContext(connection, sessionMode, new AtomicInteger());
    }
}
