package pgaq.jms;

import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;

/** Finds the queue behind a session's destination, and refuses one that does not suit the use. */
final class QueueFinder {
    private final PgaqConnection connection;
    private final SessionDatabase database;

    QueueFinder(PgaqConnection connection, SessionDatabase database) {
        this.connection = connection;
        this.database = database;
    }

    /** Asks the database only the first time. */
    QueueInfo knownQueue(Destination destination) throws JMSException {
        String name = Destinations.nameOf(destination);
        QueueInfo known = connection.knownQueue(name);
        return known != null ? known : lookUp(name);
    }

    private QueueInfo lookUp(String name) throws JMSException {
        QueueInfo queue = database.read(jdbc -> QueueInfo.find(jdbc, name));
        if (queue == null) {
            throw new InvalidDestinationException("queue \"" + name + "\" does not exist, or this role has no right "
                    + "on it; see pgaq.create_queue and pgaq.grant_queue", "AQ001");
        }
        connection.learnQueue(name, queue);
        return queue;
    }

    QueueInfo findQueue(Destination destination, boolean isTopic) throws JMSException {
        QueueInfo queue = lookUp(Destinations.nameOf(destination));
        if (queue.isTopic() != isTopic) {
            throw new InvalidDestinationException("queue \"" + queue.name() + "\" has "
                    + (isTopic ? "a single consumer, so it is no topic" : "several consumers, so it is a topic"));
        }
        return queue;
    }

    String findByOracleName(String name, boolean isTopic) throws JMSException {
        return findQueue(new PgaqQueue(OracleNames.toNative(Destinations.requireName(name))), isTopic).name();
    }

    QueueInfo toConsume(Destination destination, boolean isTopic) throws JMSException {
        QueueInfo queue = findQueue(destination, isTopic);
        if (!connection.mayConsume(queue.name())) {
            throw new InvalidDestinationException(queue.name() + " is for the connection that created it");
        } else if (queue.isGrouped()) {
            throw Errors.unsupported("JMS consumers on the grouped queue " + queue.name() + "; use JMSXGroupID");
        }
        return queue;
    }
}
