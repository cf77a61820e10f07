package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.JMSContext;
import jakarta.jms.JMSRuntimeException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import java.sql.Connection;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** JSON text has a fast path in the database, which must keep the rules of the general one. */
class JsonTextTest extends JmsCase {
    private static final String JSON = "{\"b\":1,  \"a\":2}";

    @Test
    void itKeepsItsTextAndProperties() throws Exception {
        PgaqQueue queue = queue();
        try (JMSContext context = factory.createContext()) {
            context.createProducer().send(queue, "[ 1]").setDeliveryDelay(PATIENCE * 100).send(queue, "[ 2]");
            context.createProducer().setPriority(9).setJMSCorrelationID("c").setProperty("p", 7).send(queue, JSON);
        }
        MessageConsumer consumer = session.createConsumer(queue);
        Message urgent = receive(consumer);
        assertEquals(List.of(JSON, "c", 7, 9), List.of(urgent.getBody(String.class), urgent.getJMSCorrelationID(),
                urgent.getIntProperty("p"), urgent.getJMSPriority()));
        assertEquals(List.of("[ 1]"), drain(consumer));
    }

    @Test
    void itIsRefusedPastALimitWithoutTheRightOrByAStoppedQueue() throws Exception {
        PgaqQueue queue = queue();
        sql("select pgaq.grant_queue(?, ?, 'dequeue')", queue.getQueueName(), TestDatabase.GUEST);
        try (JMSContext owner = factory.createContext(); JMSContext guest = new PgaqConnectionFactory(
                TestDatabase.unpooled("guest")).createContext(TestDatabase.GUEST, TestDatabase.PASSWORD)) {
            assertRefused("AQ007", () -> owner.createProducer().setJMSCorrelationID("c".repeat(513)).send(queue, JSON));
            assertRefused("42501", () -> guest.createProducer().send(queue, JSON));
            sql("select pgaq.stop_queue(?)", queue.getQueueName());
            assertRefused("AQ003", () -> owner.createProducer().send(queue, JSON));
        }
    }

    @Test
    void itWakesAnIdleConsumer() throws Exception {
        PgaqQueue queue = queue();
        try (Connection idle = TestDatabase.unpooled("idle").getConnection()) {
            String channel = sql("select pgaq.channel(?)", queue.getQueueName());
            Sql.run(idle, "listen " + Sql.driver(idle).escapeIdentifier(channel));
            Sql.run(idle, "select pgaq.set_idle(?, true)", queue.getQueueName());
            send(queue, JSON);
            await(1, () -> Sql.driver(idle).getNotifications().length);
        }
    }

    private static void assertRefused(String state, Executable send) {
        assertEquals(state, assertThrows(JMSRuntimeException.class, send).getErrorCode());
    }
}
