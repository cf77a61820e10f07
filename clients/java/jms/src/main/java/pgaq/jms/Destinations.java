package pgaq.jms;

import jakarta.jms.Destination;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.Topic;
import java.util.UUID;

/** The names of destinations, also of another provider's, and the temporary destinations. */
final class Destinations {
    /** pgaq wants this at the start of the name of a temporary queue or subscriber. */
    static final String TEMPORARY = "temporary.";
    private static final String QUEUE_SCHEME = "queue://";
    private static final String TOPIC_SCHEME = "topic://";

    private Destinations() {
    }

    static String temporaryName() {
        return TEMPORARY + UUID.randomUUID();
    }

    static String nameOf(Destination destination) throws JMSException {
        if (destination instanceof Queue queue) {
            return requireName(queue.getQueueName());
        } else if (destination instanceof Topic topic) {
            return requireName(topic.getTopicName());
        }
        throw new InvalidDestinationException(destination + " is neither a queue nor a topic");
    }

    static String requireName(String name) throws InvalidDestinationException {
        if (name == null || name.isEmpty()) {
            throw new InvalidDestinationException("the name is missing");
        }
        return name;
    }

    static PgaqQueue queue(String name) {
        return name.startsWith(TEMPORARY) ? new PgaqTemporaryQueue(name, null) : new PgaqQueue(name);
    }

    static PgaqTopic topic(String name) {
        return name.startsWith(TEMPORARY) ? new PgaqTemporaryTopic(name, null) : new PgaqTopic(name);
    }

    static String toHeader(Destination destination) throws JMSException {
        return (destination instanceof Queue ? QUEUE_SCHEME : TOPIC_SCHEME) + nameOf(destination);
    }

    /** A name with no scheme is a queue's. */
    static Destination fromHeader(String header) {
        if (header.startsWith(TOPIC_SCHEME)) {
            return topic(header.substring(TOPIC_SCHEME.length()));
        }
        return queue(header.startsWith(QUEUE_SCHEME) ? header.substring(QUEUE_SCHEME.length()) : header);
    }

    private static void delete(String name, PgaqConnection creator) throws JMSException {
        if (creator == null) {
            throw new IllegalStateException("delete " + name + " through the object that created it");
        }
        creator.deleteTemporary(name);
    }

    static final class PgaqTemporaryQueue extends PgaqQueue implements TemporaryQueue {
        private static final long serialVersionUID = 1L;

        private final transient PgaqConnection creator;

        PgaqTemporaryQueue(String name, PgaqConnection creator) {
            super(name);
            this.creator = creator;
        }

        @Override
        public void delete() throws JMSException {
            Destinations.delete(getQueueName(), creator);
        }
    }

    static final class PgaqTemporaryTopic extends PgaqTopic implements TemporaryTopic {
        private static final long serialVersionUID = 1L;

        private final transient PgaqConnection creator;

        PgaqTemporaryTopic(String name, PgaqConnection creator) {
            super(name);
            this.creator = creator;
        }

        @Override
        public void delete() throws JMSException {
            Destinations.delete(getTopicName(), creator);
        }
    }
}
