package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.Topic;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.postgresql.ds.PGSimpleDataSource;

/** What lasts only as long as a connection. */
class TemporariesTest extends JmsCase {
    /** A drop that meets a lock is left to a later sweep, so this sweeps too. */
    private static String count(String view, String column, String name) throws SQLException {
        sql("select pgaq.drop_abandoned()");
        return sql("select count(*) from pgaq." + view + " where " + column + " = ?", name);
    }

    @Test
    void aTemporaryQueueIsItsConnectionsAndEndsWithIt() throws Exception {
        Connection creator = connect(null);
        Session own = creator.createSession();
        TemporaryQueue deleted = own.createTemporaryQueue();
        TemporaryTopic left = own.createTemporaryTopic();
        MessageConsumer consumer = own.createConsumer(deleted);
        MessageConsumer subscriber = own.createConsumer(left);
        send(deleted, "a", "unread");
        send(left, "b", "unread");
        assertEquals(List.of("a", "b"), List.of(text(consumer), text(subscriber)));
        assertThrows(InvalidDestinationException.class, () -> session.createConsumer(deleted));
        assertThrows(JMSException.class, deleted::delete);

        consumer.close();
        deleted.delete();
        await("0", () -> count("queues", "name", deleted.getQueueName()));
        assertThrows(InvalidDestinationException.class, () -> send(deleted, "too late"));
        assertEquals("1", count("queues", "name", left.getTopicName()));
        creator.close();
        await("0", () -> count("queues", "name", left.getTopicName()));
    }

    @Test
    void housekeepingClearsUpAfterACrash() throws Exception {
        Topic topic = topic();
        PGSimpleDataSource source = TestDatabase.unpooled("crashing");
        factory = new PgaqConnectionFactory(source);
        Session crashing = session(Session.AUTO_ACKNOWLEDGE);
        String queue = crashing.createTemporaryQueue().getQueueName();
        crashing.createConsumer(topic);
        send(topic, "unread");
        String remains = "select (select count(*) from pgaq.queues where name = ?) "
                + "+ (select count(*) from pgaq.subscribers where queue = ?)";
        sql("select pgaq.housekeep('default_exceptions')");
        assertEquals("2", sql(remains, queue, topic.getTopicName()));

        // As a dead program would, it stays away.
        source.setDatabaseName("gone");
        disconnect("crashing");
        await("0", () -> {
            sql("select pgaq.housekeep('default_exceptions')");
            return sql(remains, queue, topic.getTopicName());
        });
    }

    @Test
    void anOrdinaryRoleGetsRepliesOnAQueueOfItsOwn() throws Exception {
        PgaqQueue requests = queue();
        sql("select pgaq.grant_queue(?, ?, 'enqueue')", requests.getQueueName(), TestDatabase.GUEST);
        TemporaryQueue owners = session.createTemporaryQueue();
        factory = new PgaqConnectionFactory(TestDatabase.unpooled("guest"));
        try (JMSContext guest = factory.createContext(TestDatabase.GUEST, TestDatabase.PASSWORD)) {
            TemporaryQueue guests = guest.createTemporaryQueue();
            send(guests, "to the guest");
            assertEquals("to the guest", guest.createConsumer(guests).receiveBody(String.class, PATIENCE));
            guest.createProducer().send(owners, "to the owner");
            assertThrows(JMSRuntimeException.class, () -> guest.createBrowser(owners).getEnumeration().nextElement());
            assertEquals("to the owner", text(session.createConsumer(owners)));
        }
    }

    @Test
    void aTemporarySubscribersRuleCannotStopAProducer() throws Exception {
        Topic topic = topic();
        MessageConsumer other = session.createConsumer(topic);
        try (java.sql.Connection jdbc = TestDatabase.unpooled("faulty").getConnection()) {
            Sql.run(jdbc, "select pgaq.subscribe_temporary(?, 'temporary.faulty', '1 / priority = 1')",
                    topic.getTopicName());
            send(topic, "delivered");
            assertEquals("delivered", text(other));
            assertEquals("AQ006", assertThrows(SQLException.class,
                    () -> Sql.run(jdbc, "select pgaq.create_temporary_queue('orders')")).getSQLState());
        }
    }
}
