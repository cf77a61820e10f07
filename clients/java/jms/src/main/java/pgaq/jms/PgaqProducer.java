package pgaq.jms;

import jakarta.jms.CompletionListener;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.Queue;
import jakarta.jms.QueueSender;
import jakarta.jms.Topic;
import jakarta.jms.TopicPublisher;
import java.util.List;
import java.util.UUID;

/** A send is always synchronous. With a completion listener, only the call of that listener is not. */
final class PgaqProducer implements QueueSender, TopicPublisher {
    private final PgaqSession session;
    /** Null if each send names one. */
    private final Destination ownDestination;
    private int deliveryMode = Message.DEFAULT_DELIVERY_MODE;
    private int priority = Message.DEFAULT_PRIORITY;
    private long timeToLive = Message.DEFAULT_TIME_TO_LIVE;
    private long deliveryDelay = Message.DEFAULT_DELIVERY_DELAY;
    // JMS lets a provider ignore these two hints.
    private boolean disableMessageId;
    private boolean disableTimestamp;
    private volatile boolean closed;

    PgaqProducer(PgaqSession session, Destination destination) {
        this.session = session;
        this.ownDestination = destination;
    }

    static Message requireMessage(Message message) throws MessageFormatException {
        if (message == null) {
            throw new MessageFormatException("the message is null");
        }
        return message;
    }

    private void enqueue(Destination destination, Message message, int mode, int urgency, long lifetime)
            throws JMSException {
        // 1. Check the arguments.
        requireMessage(message);
        checkDeliveryMode(mode);
        checkPriority(urgency);
        QueueInfo queue = session.queues().knownQueue(destination);

        // 2. Set the fields that are the provider's, also on the original of another provider's message.
        PgaqMessage own = message instanceof PgaqMessage same ? same : ForeignMessages.copy(message);
        long now = System.currentTimeMillis();
        for (Message each : own == message ? List.of(message) : List.of(message, own)) {
            each.setJMSDestination(destination);
            each.setJMSDeliveryMode(mode);
            each.setJMSPriority(urgency);
            each.setJMSTimestamp(now);
            each.setJMSDeliveryTime(after(now, deliveryDelay));
            each.setJMSExpiration(lifetime > 0 ? after(now, lifetime) : 0);
        }

        // 3. Store it.
        List<String> recipients = destination instanceof PgaqTopic topic ? topic.getRecipients() : List.of();
        try {
            Long id = session.database().send(Envelope.of(own, queue, recipients, session.connection().sender()));
            message.setJMSMessageID(id == null ? "ID:" + UUID.randomUUID() : queue.ids().of(id));
        } catch (JMSException e) {
            // The queue may have been dropped, or made anew with another type.
            session.connection().forgetQueue(Destinations.nameOf(destination));
            throw e;
        }
    }

    private static long after(long time, long millis) {
        return time + Math.min(millis, Long.MAX_VALUE - time);
    }

    private Destination own() throws JMSException {
        requireOpen();
        if (ownDestination == null) {
            throw new UnsupportedOperationException("the producer has no destination, so each send must name one");
        }
        return ownDestination;
    }

    private Destination named(Destination destination) throws JMSException {
        requireOpen();
        if (ownDestination != null) {
            throw new UnsupportedOperationException("the producer has a destination, so a send cannot name one");
        }
        return destination;
    }

    private void requireOpen() throws JMSException {
        session.requireOpen();
        if (closed) {
            throw Errors.closed("producer");
        }
    }

    private static void requireListener(CompletionListener listener) {
        if (listener == null) {
            throw new IllegalArgumentException("the completion listener is null");
        }
    }

    private static void checkDeliveryMode(int mode) throws JMSException {
        if (mode != DeliveryMode.PERSISTENT && mode != DeliveryMode.NON_PERSISTENT) {
            throw new JMSException(mode + " is no delivery mode");
        }
    }

    private static void checkPriority(int urgency) throws JMSException {
        if (urgency < 0 || urgency > Row.HIGHEST_PRIORITY) {
            throw new JMSException("a priority is from 0 to 9, not " + urgency);
        }
    }

    @Override
    public void send(Message message) throws JMSException {
        send(message, deliveryMode, priority, timeToLive);
    }

    @Override
    public void send(Message message, int deliveryMode, int priority, long timeToLive) throws JMSException {
        enqueue(own(), message, deliveryMode, priority, timeToLive);
    }

    @Override
    public void send(Destination destination, Message message) throws JMSException {
        send(destination, message, deliveryMode, priority, timeToLive);
    }

    @Override
    public void send(Destination destination, Message message, int deliveryMode, int priority, long timeToLive)
            throws JMSException {
        enqueue(named(destination), message, deliveryMode, priority, timeToLive);
    }

    @Override
    public void send(Message message, CompletionListener listener) throws JMSException {
        send(message, deliveryMode, priority, timeToLive, listener);
    }

    @Override
    public void send(Message message, int deliveryMode, int priority, long timeToLive, CompletionListener listener)
            throws JMSException {
        requireListener(listener);
        send(message, deliveryMode, priority, timeToLive);
        session.completions().add(listener, message);
    }

    @Override
    public void send(Destination destination, Message message, CompletionListener listener) throws JMSException {
        send(destination, message, deliveryMode, priority, timeToLive, listener);
    }

    @Override
    public void send(Destination destination, Message message, int deliveryMode, int priority, long timeToLive,
            CompletionListener listener) throws JMSException {
        requireListener(listener);
        send(destination, message, deliveryMode, priority, timeToLive);
        session.completions().add(listener, message);
    }

    @Override
    public void send(Queue queue, Message message) throws JMSException {
        send((Destination) queue, message);
    }

    @Override
    public void send(Queue queue, Message message, int deliveryMode, int priority, long timeToLive)
            throws JMSException {
        send((Destination) queue, message, deliveryMode, priority, timeToLive);
    }

    @Override
    public void publish(Message message) throws JMSException {
        send(message);
    }

    @Override
    public void publish(Message message, int deliveryMode, int priority, long timeToLive) throws JMSException {
        send(message, deliveryMode, priority, timeToLive);
    }

    @Override
    public void publish(Topic topic, Message message) throws JMSException {
        send(topic, message);
    }

    @Override
    public void publish(Topic topic, Message message, int deliveryMode, int priority, long timeToLive)
            throws JMSException {
        send(topic, message, deliveryMode, priority, timeToLive);
    }

    @Override
    public Destination getDestination() throws JMSException {
        requireOpen();
        return ownDestination;
    }

    @Override
    public Queue getQueue() throws JMSException {
        return (Queue) getDestination();
    }

    @Override
    public Topic getTopic() throws JMSException {
        return (Topic) getDestination();
    }

    @Override
    public int getDeliveryMode() throws JMSException {
        requireOpen();
        return deliveryMode;
    }

    @Override
    public void setDeliveryMode(int deliveryMode) throws JMSException {
        requireOpen();
        checkDeliveryMode(deliveryMode);
        this.deliveryMode = deliveryMode;
    }

    @Override
    public int getPriority() throws JMSException {
        requireOpen();
        return priority;
    }

    @Override
    public void setPriority(int priority) throws JMSException {
        requireOpen();
        checkPriority(priority);
        this.priority = priority;
    }

    @Override
    public long getTimeToLive() throws JMSException {
        requireOpen();
        return timeToLive;
    }

    @Override
    public void setTimeToLive(long timeToLive) throws JMSException {
        requireOpen();
        this.timeToLive = timeToLive;
    }

    @Override
    public long getDeliveryDelay() throws JMSException {
        requireOpen();
        return deliveryDelay;
    }

    @Override
    public void setDeliveryDelay(long deliveryDelay) throws JMSException {
        requireOpen();
        if (deliveryDelay < 0) {
            throw new JMSException("a delivery delay cannot be negative");
        }
        this.deliveryDelay = deliveryDelay;
    }

    @Override
    public boolean getDisableMessageID() throws JMSException {
        requireOpen();
        return disableMessageId;
    }

    @Override
    public void setDisableMessageID(boolean disableMessageId) throws JMSException {
        requireOpen();
        this.disableMessageId = disableMessageId;
    }

    @Override
    public boolean getDisableMessageTimestamp() throws JMSException {
        requireOpen();
        return disableTimestamp;
    }

    @Override
    public void setDisableMessageTimestamp(boolean disableTimestamp) throws JMSException {
        requireOpen();
        this.disableTimestamp = disableTimestamp;
    }

    @Override
    public void close() throws JMSException {
        session.completions().await("close its own producer");
        closed = true;
    }
}
