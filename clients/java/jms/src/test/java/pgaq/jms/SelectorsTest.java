package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.DeliveryMode;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSSecurityRuntimeException;
import jakarta.jms.Message;
import jakarta.jms.Queue;
import jakarta.jms.Topic;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Selectors, run by the database on one message that has a property of each type. */
class SelectorsTest extends JmsCase {
    private static final List<String> TRUE = List.of(
            "n = 7", "n = 7.0", "7L = n", "n = 0x7", "n = 07", "n <> 8", "-n < +1", "n BETWEEN 7 AND 8",
            "n not between 8 and 9", "n / 2 = 3", "n / 2.0 = 3.5", "whole / 4 = .5", "1 + n * 2 = 15", "10 - n - 1 = 2",
            "big = 9223372036854775807", "big > 9223372036854775806", "price > 1E1", "flag", "flag = TRUE",
            "NOT (flag = false)", "name = 'O''Hara\\'", "name LIKE 'O_Hara\\'", "name NOT LIKE 'o%'",
            "sign LIKE '5!%' ESCAPE '!'", "digits IN ('1', '7')", "digits NOT IN ('1')", "missing IS NULL",
            "N IS NULL", "nothing IS NULL", "n IS NOT NULL", "missing = 1 OR flag", "flag OR n = 1 AND n = 2",
            "NOT (missing = 1 AND n = 1)", "JMSPriority = 6", "JMSType = 'order'", "JMSCorrelationID = '50%_'",
            "JMSCorrelationID LIKE '5%'", "JMSDeliveryMode = 'PERSISTENT'", "JMSTimestamp > 0", "JMSXGroupID = 'g'",
            "JMSXDeliveryCount = 1", "größe$ = 1", "payload IS NULL", "name <> '?; -- $1'");
    /** A comparison of unlike types, so its negation is true. */
    private static final List<String> FALSE = List.of(
            "digits = 7", "digits <> 7", "digits > 1", "n = '7'", "n LIKE '7'", "n IN ('7')", "flag = 1", "n > 7",
            "name LIKE 'O''H'", "sign LIKE '5!_' ESCAPE '!'", "JMSCorrelationID = '5%'", "JMSCorrelationID = '50%%'",
            "name = ''') or true or ('''", "name = '\\'' or true --'");
    /** Its negation is unknown too. */
    private static final List<String> UNKNOWN = List.of(
            "missing", "missing = 1", "missing <> 'a'", "missing + 1 > 0", "missing IN ('a')", "missing LIKE '%'",
            "missing BETWEEN 1 AND 2", "missing = 1 AND flag", "n / 0 = 1", "nothing = 'a'");
    private static final List<String> INVALID = List.of(
            "n =", "n == 7", "n != 7", "(flag", "name = 'open", "name = \"a\"", "'a' > 'b'", "1 + 'a' = 1", "7",
            "n IN (7)", "name LIKE name", "name LIKE 'a' ESCAPE 'ab'", "name LIKE 'a!' ESCAPE '!'", "NULL = n",
            "TRUE = 0", "n = 99999999999999999999", "n = 1e999", "flag; select 1", "length(name) = 1",
            "n::text = '7'", "(".repeat(10_000) + "flag" + ")".repeat(10_000), "n" + " / n".repeat(90) + " = 1");

    private Message sample() throws JMSException {
        Message message = session.createTextMessage("sample");
        Map<String, Object> properties = Map.of("n", 7, "whole", 2.0, "big", Long.MAX_VALUE, "price", 19.5f,
                "flag", true, "name", "O'Hara\\", "sign", "5%", "digits", "7", "größe$", (byte) 1, "JMSXGroupID", "g");
        for (Map.Entry<String, Object> property : properties.entrySet()) {
            message.setObjectProperty(property.getKey(), property.getValue());
        }
        message.setStringProperty("nothing", null);
        message.setJMSType("order");
        message.setJMSCorrelationID("50%_");
        return message;
    }

    @ParameterizedTest
    @ValueSource(strings = {"jsonb", "sys.aq$_jms_text_message"})
    void aSelectorHasThreeValues(String type) throws Exception {
        Queue queue = queue("payload_type => '" + type + "'");
        session.createProducer(queue).send(sample(), DeliveryMode.PERSISTENT, 6, 0);
        for (List<String> selectors : List.of(TRUE, FALSE, UNKNOWN)) {
            for (String selector : selectors) {
                assertEquals(selectors == TRUE, matches(queue, selector), selector);
                assertEquals(selectors == FALSE, matches(queue, "NOT (" + selector + ")"), "NOT " + selector);
            }
        }
    }

    private boolean matches(Queue queue, String selector) throws JMSException {
        return session.createBrowser(queue, selector).getEnumeration().hasMoreElements();
    }

    @Test
    void aRoleThatMayOnlyDequeueCanUseAnySelectorOnATopic() throws Exception {
        Topic topic = topic();
        sql("select pgaq.grant_queue(?, ?, 'dequeue')", topic.getTopicName(), TestDatabase.GUEST);
        factory = new PgaqConnectionFactory(TestDatabase.unpooled("guest"));
        try (JMSContext guest = factory.createContext(TestDatabase.GUEST, TestDatabase.PASSWORD)) {
            JMSConsumer all = guest.createConsumer(topic, "(" + String.join(") AND (", TRUE) + ")");
            JMSConsumer none = guest.createConsumer(topic,
                    String.join(" OR ", FALSE) + " OR " + String.join(" OR ", UNKNOWN));
            session.createProducer(topic).send(sample(), DeliveryMode.PERSISTENT, 6, 0);
            assertEquals("sample", all.receiveBodyNoWait(String.class));
            assertNull(none.receiveNoWait());
            assertThrows(JMSSecurityRuntimeException.class, () -> guest.createProducer().send(topic, "refused"));
        }
    }

    @Test
    void anInvalidSelectorIsRefusedAtOnce() throws Exception {
        Queue queue = queue();
        for (String selector : INVALID) {
            assertThrows(InvalidSelectorException.class, () -> session.createConsumer(queue, selector), selector);
        }
    }

    @Test
    void aConsumerLeavesTheOtherMessagesUntouched() throws Exception {
        PgaqQueue queue = queue("max_attempts => 1");
        sql("select pgaq.enqueue(?, to_jsonb(n), headers => jsonb_build_object('n', n)) from generate_series(1, 500) n",
                queue.getQueueName());
        assertEquals(List.of("2", "499"), drain(session.createConsumer(queue, "n = 499 OR n = 2")));
        Message first = receive(session.createConsumer(queue));
        assertEquals(List.of("1", false), List.of(first.getBody(String.class), first.getJMSRedelivered()));
        assertEquals("497", sql("select count(*) from pgaq.browse(?, 1000)", queue.getQueueName()));
    }
}
