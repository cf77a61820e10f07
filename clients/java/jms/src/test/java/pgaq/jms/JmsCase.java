package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;

/** What the tests that need a database share. Each has queues of its own, and a session that acknowledges. */
@Timeout(value = 5, unit = TimeUnit.MINUTES)
abstract class JmsCase {
    /** In milliseconds. Only a test that fails waits so long. */
    static final long PATIENCE = 120_000;

    private static final long POLL_MILLIS = 25;
    private static final AtomicInteger NAMES = new AtomicInteger();

    PgaqConnectionFactory factory;
    PgaqSession session;
    private final List<Connection> connections = new ArrayList<>();

    @BeforeAll
    static void requireDatabase() {
        assumeTrue(System.getenv("PGAQ_TEST_URL") != null, "PGAQ_TEST_URL names no server");
    }

    @BeforeEach
    void open() throws JMSException {
        factory = new PgaqConnectionFactory(TestDatabase.POOL);
        session = session(Session.AUTO_ACKNOWLEDGE);
    }

    @AfterEach
    void close() throws JMSException {
        for (Connection connection : connections) {
            connection.close();
        }
    }

    /** It is closed when the test ends. */
    Connection connect(String clientId) throws JMSException {
        Connection connection = factory.createConnection();
        connections.add(connection);
        if (clientId != null) {
            connection.setClientID(clientId);
        }
        connection.start();
        return connection;
    }

    /** A session on a connection of its own. */
    PgaqSession session(int mode) throws JMSException {
        return (PgaqSession) connect(null).createSession(mode);
    }

    static String newName() {
        return "name_" + NAMES.incrementAndGet();
    }

    /** A setting is an argument of {@code create_queue}. */
    static PgaqQueue queue(String... settings) throws SQLException {
        String name = newName();
        sql("select pgaq.create_queue(?" + (settings.length == 0 ? "" : ", ") + String.join(", ", settings) + ")",
                name);
        return new PgaqQueue(name);
    }

    static PgaqTopic topic() throws SQLException {
        return new PgaqTopic(queue("multiple_consumers => true").getQueueName());
    }

    /** The first column of the first row, or null. */
    static String sql(String statement, Object... parameters) throws SQLException {
        try (java.sql.Connection jdbc = TestDatabase.POOL.getConnection()) {
            return Sql.first(jdbc, statement, row -> row.getString(1), parameters);
        }
    }

    void send(Destination destination, String... texts) throws JMSException {
        for (String text : texts) {
            session.createProducer(destination).send(session.createTextMessage(text));
        }
    }

    /** Sends the message, and gives it as it is received. */
    Message roundTrip(Destination queue, Message message) throws JMSException {
        session.createProducer(queue).send(message);
        return receive(session.createConsumer(queue));
    }

    static Message receive(MessageConsumer consumer) throws JMSException {
        Message message = consumer.receive(PATIENCE);
        assertNotNull(message, "no message has come");
        return message;
    }

    static String text(MessageConsumer consumer) throws JMSException {
        return receive(consumer).getBody(String.class);
    }

    /** The texts of all the messages that are ready. */
    static List<String> drain(MessageConsumer consumer) throws JMSException {
        List<String> texts = new ArrayList<>();
        for (Message message = consumer.receiveNoWait(); message != null; message = consumer.receiveNoWait()) {
            texts.add(message.getBody(String.class));
        }
        return texts;
    }

    static List<String> browse(QueueBrowser browser) throws JMSException {
        List<String> texts = new ArrayList<>();
        for (Enumeration<?> messages = browser.getEnumeration(); messages.hasMoreElements();) {
            texts.add(((Message) messages.nextElement()).getBody(String.class));
        }
        return texts;
    }

    /** Ends the database sessions of an application, and waits until they are gone. */
    static void disconnect(String application) throws SQLException {
        sql("select pg_terminate_backend(pid, ?) from pg_stat_activity "
                + "where application_name = ? and datname = current_database()", PATIENCE, application);
    }

    static <T> T next(BlockingQueue<T> events) throws InterruptedException {
        T event = events.poll(PATIENCE, TimeUnit.MILLISECONDS);
        assertNotNull(event, "nothing has happened");
        return event;
    }

    static void await(Object expected, Callable<?> actual) throws Exception {
        long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(PATIENCE);
        for (Object seen = actual.call(); !Objects.equals(expected, seen); seen = actual.call()) {
            if (System.nanoTime() - deadline > 0) {
                throw new AssertionError("waited in vain for " + expected + ", and last saw " + seen);
            }
            Thread.sleep(POLL_MILLIS);
        }
    }
}
