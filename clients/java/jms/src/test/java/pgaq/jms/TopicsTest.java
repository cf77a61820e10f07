package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Each kind of subscription. */
class TopicsTest extends JmsCase {
    private static String subscribers(Topic topic) throws Exception {
        return sql("select count(*) from pgaq.subscribers where queue = ?", topic.getTopicName());
    }

    @Test
    void aDurableSubscriptionKeepsMessagesUntilItIsChangedOrRemoved() throws Exception {
        Topic topic = topic();
        String clientId = newName();
        Connection first = connect(clientId);
        first.createSession().createDurableConsumer(topic, "audit");
        assertThrows(InvalidClientIDException.class, () -> connect(clientId));
        first.close();
        send(topic, "kept", "dropped by the new selector");

        Session second = connect(clientId).createSession();
        MessageConsumer consumer = second.createDurableConsumer(topic, "audit");
        assertEquals("kept", text(consumer));
        assertThrows(JMSException.class, () -> second.createDurableConsumer(topic, "audit"));
        assertThrows(JMSException.class, () -> second.unsubscribe("audit"));
        consumer.close();

        consumer = second.createDurableConsumer(topic, "audit", "JMSPriority = 4", false);
        send(topic, "new");
        assertEquals(List.of("new"), drain(consumer));
        consumer.close();
        second.unsubscribe("audit");
        assertEquals("0", subscribers(topic));
        assertThrows(InvalidDestinationException.class, () -> second.unsubscribe("audit"));
    }

    @Test
    void twoClientsMayGiveTheirSubscriptionsOneName() throws Exception {
        Topic topic = topic();
        MessageConsumer one = connect(newName()).createSession().createDurableConsumer(topic, "same");
        MessageConsumer other = connect(newName()).createSession().createDurableConsumer(topic, "same");
        send(topic, "for both");
        assertEquals(List.of(List.of("for both"), List.of("for both")), List.of(drain(one), drain(other)));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void theConsumersOfASharedSubscriptionShareItsMessages(boolean durable) throws Exception {
        Topic topic = topic();
        String name = newName();
        List<MessageConsumer> consumers = new ArrayList<>();
        for (Session each : List.of(session, session(Session.AUTO_ACKNOWLEDGE))) {
            consumers.add(durable
                    ? each.createSharedDurableConsumer(topic, name) : each.createSharedConsumer(topic, name));
        }
        send(topic, "a", "b", "c");
        assertEquals("a", text(consumers.get(0)));
        consumers.get(0).close();
        assertThrows(JMSException.class, () -> (durable ? session.createSharedDurableConsumer(topic, name, "other")
                : session.createSharedConsumer(topic, name, "other")).close());
        assertEquals("b", text(consumers.get(1)));
        consumers.get(1).close();

        assertEquals(durable ? List.of("c") : List.of(), drain(durable
                ? session.createSharedDurableConsumer(topic, name) : session.createSharedConsumer(topic, name)));
    }

    @Test
    void noLocalLeavesOutTheConnectionsOwnMessages() throws Exception {
        Topic topic = topic();
        MessageConsumer consumer = session.createConsumer(topic, null, true);
        send(topic, "own");
        sql("select pgaq.enqueue(?, '\"from SQL\"')", topic.getTopicName());
        assertEquals(List.of("from SQL"), drain(consumer));
    }

    @Test
    void aSubscriberThatSqlHasDeclaredIsUsedWithItsRule() throws Exception {
        Topic topic = topic();
        sql("select pgaq.subscribe(?, 'billing', rule => 'payload -> ''total'' > ''100''', "
                + "transformation => 'payload - ''card''')", topic.getTopicName());
        send(topic, "{\"total\":5}", "{\"total\":500,\"card\":1}");
        assertEquals(List.of("{\"total\": 500}"), drain(session.createDurableSubscriber(topic, "BILLING")));
    }

    @Test
    void aRecipientListReplacesTheSubscribers() throws Exception {
        PgaqTopic topic = topic();
        MessageConsumer subscriber = session.createConsumer(topic);
        send(topic.withRecipients("north"), "for north");
        assertEquals(List.of("for north"), drain(session.createTopicReceiver(topic, "north", null)));
        assertEquals(List.of(), drain(subscriber));
    }

    @Test
    void aDestinationMustExistAndBeOfItsKind() throws Exception {
        Queue topicAsQueue = new PgaqQueue(topic().getTopicName());
        Topic queueAsTopic = new PgaqTopic(queue().getQueueName());
        for (Destination wrong : List.of(topicAsQueue, queueAsTopic, new PgaqQueue("missing"))) {
            assertThrows(InvalidDestinationException.class, () -> session.createConsumer(wrong));
        }
        assertThrows(InvalidDestinationException.class, () -> send(new PgaqQueue("missing"), "lost"));
    }
}
