package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageEOFException;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageNotWriteableException;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.io.ObjectInputStream;
import java.io.Serializable;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Date;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A message arrives as it was sent, whatever its queue holds. */
class MessagesTest extends JmsCase {
    private static final List<Object> VALUES = Arrays.asList(true, (byte) -1, (short) 2, 3, 4L, Long.MIN_VALUE, 1.1f,
            2.0, 1e300, Double.MIN_VALUE, -0.0, Double.NaN, Float.NEGATIVE_INFINITY, "", "7", "\\x00", "é😀'\"", null);
    private static final List<String> TEXTS = Arrays.asList(null, "", "null", "7", "\"quoted\"", "{broken", "é😀\\",
            "{ \"b\" : 1.50,\n\"a\":1e3, \"a\": [] }", "{\"nul\": \"\\u0000\"}", "[1e999999]", "[1] [2]",
            "[".repeat(99) + "]".repeat(99), "[".repeat(100) + "]".repeat(100), "[".repeat(2000) + "]".repeat(2000),
            "long ".repeat(50_000));

    record Order(int id, Date placed) implements Serializable {
    }

    /** Being deserialised is all that it takes for it to act. */
    static final class Eager implements Serializable {
        static volatile boolean hasRun;
        private static final long serialVersionUID = 1L;

        private void readObject(ObjectInputStream input) {
            hasRun = true;
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"jsonb", "bytea", "sys.aq$_jms_message"})
    void everyKindOfBodyComesBackExactly(String type) throws Exception {
        Queue queue = queue("payload_type => '" + type + "'");
        for (String text : TEXTS) {
            assertEquals(text, ((TextMessage) roundTrip(queue, session.createTextMessage(text))).getText());
        }
        assertEquals(PgaqMessage.class, roundTrip(queue, session.createMessage()).getClass());
        assertEquals("object", ((ObjectMessage) roundTrip(queue, session.createObjectMessage("object"))).getObject());

        byte[] noise = new byte[5000];
        new Random(1).nextBytes(noise);
        BytesMessage bytes = session.createBytesMessage();
        bytes.writeBytes(noise);
        assertArrayEquals(noise, roundTrip(queue, bytes).getBody(byte[].class));

        List<Object> fields = new ArrayList<>(VALUES);
        fields.addAll(List.of('c', new byte[] {0, -1}));
        MapMessage map = session.createMapMessage();
        StreamMessage stream = session.createStreamMessage();
        for (int i = 0; i < fields.size(); i++) {
            map.setObject("entry" + i, fields.get(i));
            stream.writeObject(fields.get(i));
        }
        MapMessage sameMap = (MapMessage) roundTrip(queue, map);
        StreamMessage sameStream = (StreamMessage) roundTrip(queue, stream);
        for (int i = 0; i < fields.size(); i++) {
            assertArrayEquals(new Object[] {fields.get(i), fields.get(i)},
                    new Object[] {sameMap.getObject("entry" + i), sameStream.readObject()});
        }
        assertThrows(MessageEOFException.class, sameStream::readObject);
    }

    @ParameterizedTest
    @ValueSource(strings = {"jsonb", "bytea", "sys.aq$_jms_text_message"})
    void fieldsAndPropertiesKeepTheirValuesAndTypes(String type) throws Exception {
        Message sent = session.createTextMessage("text");
        for (int i = 0; i < VALUES.size(); i++) {
            sent.setObjectProperty("p" + i, VALUES.get(i));
        }
        sent.setJMSCorrelationID("order 7");
        sent.setJMSType("receipt");
        sent.setJMSReplyTo(new PgaqTopic("answers"));
        Queue queue = queue("payload_type => '" + type + "'");
        session.createProducer(queue).send(sent, DeliveryMode.NON_PERSISTENT, 7, Duration.ofDays(1).toMillis());

        Message received = receive(session.createConsumer(queue));
        assertEquals(fields(sent), fields(received));
        for (int i = 0; i < VALUES.size(); i++) {
            assertEquals(VALUES.get(i), received.getObjectProperty("p" + i));
        }
        assertThrows(MessageNotWriteableException.class, () -> received.setIntProperty("more", 1));
    }

    private static List<Object> fields(Message message) throws JMSException {
        return List.of(message.getJMSMessageID(), message.getJMSCorrelationID(), message.getJMSType(),
                message.getJMSReplyTo(), message.getJMSDestination(), message.getJMSDeliveryMode(),
                message.getJMSPriority(), message.getJMSTimestamp(), message.getJMSExpiration(),
                message.getJMSDeliveryTime());
    }

    @Test
    void textThatCannotBeStoredIsKeptOrRefusedButNeverAltered() throws Exception {
        Queue queue = queue();
        assertEquals("a\0b", roundTrip(queue, session.createTextMessage("a\0b")).getBody(String.class));
        assertThrows(MessageFormatException.class, () -> send(queue, "half a pair " + (char) 0xD83D));
        Message message = session.createMessage();
        message.setStringProperty("nul", "a\0b");
        assertThrows(MessageFormatException.class, () -> session.createProducer(queue).send(message));
        message.setStringProperty("nul", "x".repeat(100_000));
        assertThrows(ResourceAllocationException.class, () -> session.createProducer(queue).send(message));
        assertEquals(List.of(), drain(session.createConsumer(queue)));
    }

    @Test
    void onlyListedClassesAreDeserialised() throws Exception {
        PgaqQueue queue = queue("max_attempts => 1");
        Order order = new Order(7, new Date(0));
        session.createProducer(queue).send(session.createObjectMessage(order));
        ObjectMessage unlisted = (ObjectMessage) session.createBrowser(queue).getEnumeration().nextElement();
        assertThrows(MessageFormatException.class, unlisted::getObject);
        assertNull(session.createConsumer(queue).receiveNoWait());
        assertTrue(sql("select last_error from pgaq.dead_letters(?)", queue.getQueueName()).contains("$Order"));

        factory.setAllowedClasses(Order.class.getName(), "java.util.*");
        session = session(Session.AUTO_ACKNOWLEDGE);
        ObjectMessage listed = (ObjectMessage) roundTrip(queue, unlisted);
        listed.getBody(Order.class).placed().setTime(1);
        assertEquals(order, listed.getObject());

        session.createProducer(queue).send(session.createObjectMessage(new ArrayList<>(List.of(new Eager()))));
        assertNull(session.createConsumer(queue).receiveNoWait());
        assertFalse(Eager.hasRun);
    }

    @Test
    void aDelayedMessageWaitsAndAnExpiredOneIsADeadLetter() throws Exception {
        PgaqQueue queue = queue();
        MessageProducer producer = session.createProducer(queue);
        producer.send(session.createTextMessage("stale"), DeliveryMode.PERSISTENT, 4, 1);
        producer.setDeliveryDelay(Duration.ofDays(1).toMillis());
        producer.send(session.createTextMessage("tomorrow"));
        producer.setDeliveryDelay(100);
        producer.send(session.createTextMessage("soon"), DeliveryMode.PERSISTENT, 4, Long.MAX_VALUE);
        await("stale", () -> sql("select payload #>> '{}' from pgaq.dead_letters(?)", queue.getQueueName()));

        MessageConsumer consumer = session.createConsumer(queue);
        Message soon = receive(consumer);
        assertEquals("soon", soon.getBody(String.class));
        assertTrue(System.currentTimeMillis() >= soon.getJMSDeliveryTime());
        assertNull(consumer.receiveNoWait());
    }

    @Test
    void aBrowserShowsEveryPageInOrderAndTakesNothing() throws Exception {
        PgaqQueue queue = queue();
        sql("select pgaq.enqueue(?, to_jsonb(n), priority => n / 60) from generate_series(119, 0, -1) n",
                queue.getQueueName());
        List<String> shown = browse(session.createBrowser(queue));
        assertEquals(120, shown.size());
        assertEquals("59", shown.get(0));
        assertEquals(shown, drain(session.createConsumer(queue)));
    }
}
