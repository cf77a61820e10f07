package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.ConnectionMetaData;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.Topic;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** What nearly every program does. It also runs against the javax.jms artifact. */
class BasicsTest extends JmsCase {
    @Test
    void theSimplifiedApiSendsAndReceives() throws Exception {
        Queue queue = queue();
        try (JMSContext context = factory.createContext()) {
            context.createProducer().setProperty("order", 7).send(queue, "hello").send(queue, Map.of("a", 1L));
            JMSConsumer consumer = context.createConsumer(queue);
            Message first = consumer.receive(PATIENCE);
            assertEquals("hello", first.getBody(String.class));
            assertEquals(7, first.getIntProperty("order"));
            assertEquals(Map.of("a", 1L), consumer.receiveBody(Map.class, PATIENCE));
            assertNull(consumer.receiveNoWait());
        }
    }

    @Test
    void aListenerAnswersARequestOnATemporaryQueue() throws Exception {
        Queue requests = queue();
        JMSContext server = factory.createContext();
        try (server) {
            server.createConsumer(requests).setMessageListener(request -> Errors.run(() -> server.createProducer()
                    .setJMSCorrelationID(request.getJMSMessageID()).send(request.getJMSReplyTo(), "pong")));

            TemporaryQueue replies = session.createTemporaryQueue();
            Message request = session.createTextMessage("ping");
            request.setJMSReplyTo(replies);
            session.createProducer(requests).send(request);
            assertEquals("pong",
                    text(session.createConsumer(replies, "JMSCorrelationID = '" + request.getJMSMessageID() + "'")));
        }
    }

    @Test
    void aRollbackDeliversAgainAndUndoesASend() throws Exception {
        Queue in = queue();
        Queue out = queue();
        send(in, "work");
        Session transacted = session(Session.SESSION_TRANSACTED);
        MessageConsumer consumer = transacted.createConsumer(in);
        assertFalse(receive(consumer).getJMSRedelivered());
        transacted.createProducer(out).send(transacted.createTextMessage("undone"));
        transacted.rollback();

        Message again = receive(consumer);
        assertTrue(again.getJMSRedelivered());
        assertEquals(2, again.getIntProperty("JMSXDeliveryCount"));
        transacted.createProducer(out).send(transacted.createTextMessage("done"));
        transacted.commit();
        assertEquals(List.of(), drain(session.createConsumer(in)));
        assertEquals(List.of("done"), drain(session.createConsumer(out)));
    }

    @Test
    void eachSubscriberGetsWhatItsSelectorAccepts() throws Exception {
        Topic topic = topic();
        send(topic, "before anybody listens");
        MessageConsumer all = session.createConsumer(topic);
        MessageConsumer urgent = session.createConsumer(topic, "JMSPriority > 5");
        send(topic, "plain");
        session.createProducer(topic).send(session.createTextMessage("urgent"), DeliveryMode.PERSISTENT, 9, 0);
        assertEquals(List.of("urgent", "plain"), drain(all));
        assertEquals(List.of("urgent"), drain(urgent));
    }

    @Test
    void theMetaDataNamesTheVersionOfTheApi() throws Exception {
        ConnectionMetaData data = connect(null).getMetaData();
        assertEquals(Message.class.getName().startsWith("javax.") ? "2.0" : "3.1", data.getJMSVersion());
        assertEquals("pgaq", data.getJMSProviderName());
    }
}
