package pgaq.jms;

import jakarta.jms.BytesMessage;
import jakarta.jms.Destination;
import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageListener;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import jakarta.jms.QueueReceiver;
import jakarta.jms.QueueSender;
import jakarta.jms.QueueSession;
import jakarta.jms.StreamMessage;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import jakarta.jms.TopicPublisher;
import jakarta.jms.TopicSession;
import jakarta.jms.TopicSubscriber;
import java.io.Serializable;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.ReentrantLock;

/**
 * A JMS session, with what pgaq adds to it. Cast a {@link Session} to this, as you would to Oracle's
 * {@code AQjmsSession}. A transacted session is a database transaction.
 */
public class PgaqSession implements QueueSession, TopicSession {
    private final PgaqConnection connection;
    private final int mode;
    private final SessionDatabase database;
    private final QueueFinder queues;
    private final List<PgaqConsumer> consumers = new CopyOnWriteArrayList<>();
    private final Completions completions = new Completions();
    private final Signal signal = new Signal();
    /** Held while a message is taken or is with a listener, so that a stop or a close can wait for that. */
    private final ReentrantLock delivery = new ReentrantLock(true);
    private final AtomicBoolean dispatching = new AtomicBoolean();
    private volatile boolean closing;
    private volatile boolean closed;

    PgaqSession(PgaqConnection connection, int mode, OuterTransaction.Finder outerTransactions) {
        this.connection = connection;
        this.mode = mode;
        this.database = new SessionDatabase(
                connection.connections(), outerTransactions, mode == SESSION_TRANSACTED, connection::report);
        this.queues = new QueueFinder(connection, database);
    }

    static void checkMode(int mode) throws JMSException {
        if (mode < SESSION_TRANSACTED || mode > DUPS_OK_ACKNOWLEDGE) {
            throw new JMSException(mode + " is no session mode");
        }
    }

    // What pgaq adds to JMS.

    /** The session that has received a message. */
    public static PgaqSession of(Message message) throws JMSException {
        if (message instanceof PgaqMessage own && own.session() != null) {
            return own.session();
        }
        throw new IllegalStateException("the message was not received from pgaq");
    }

    /**
     * The connection of the session's transaction. What you write on it commits or rolls back with the messages.
     * Closing it does nothing. Ask for it in each transaction, since a connection that is lost is replaced.
     */
    public java.sql.Connection getDBConnection() throws JMSException {
        requireOpen();
        java.sql.Connection jdbc = database.share();
        if (jdbc == null) {
            throw new IllegalStateException("only a transacted session has a connection to share");
        }
        return LentConnection.of(jdbc, this);
    }

    /** The queue that an Oracle name stands for. All of Oracle's schemas share one namespace, so any owner will do. */
    public PgaqQueue getQueue(String owner, String name) throws JMSException {
        requireOpen();
        return new PgaqQueue(queues.findByOracleName(name, false));
    }

    /** As {@link #getQueue}, for a topic. */
    public PgaqTopic getTopic(String owner, String name) throws JMSException {
        requireOpen();
        return new PgaqTopic(queues.findByOracleName(name, true));
    }

    /** A message that holds a record or other object as JSON, for a queue of a composite type or of jsonb. */
    public RecordMessage createRecordMessage(Object value) throws JMSException {
        requireOpen();
        return PgaqRecordMessage.of(value);
    }

    /** Receives as a consumer that the topic has already, such as one that only recipient lists have named. */
    public TopicSubscriber createTopicReceiver(Topic topic, String consumer, String selector) throws JMSException {
        Selector parsed = Selector.of(selector);
        Source source = Source.of(topicToConsume(topic), topic, Destinations.requireName(consumer), parsed);
        return add(new Subscriptions.Opened(source, null), parsed, false);
    }

    /** Rolls back, and keeps the reason with the received messages, for {@code pgaq.errors} and dead letters. */
    public void rollback(String reason) throws JMSException {
        requireTransacted("roll back");
        database.rollback(Objects.requireNonNull(reason, "the reason is null"));
        database.rollbackOuter(reason);
    }

    // Transactions and acknowledgement.

    @Override
    public boolean getTransacted() throws JMSException {
        requireOpen();
        return mode == SESSION_TRANSACTED;
    }

    @Override
    public int getAcknowledgeMode() throws JMSException {
        requireOpen();
        return mode;
    }

    @Override
    public void commit() throws JMSException {
        requireTransacted("commit");
        database.commit();
    }

    @Override
    public void rollback() throws JMSException {
        rollback("the session was rolled back");
    }

    @Override
    public void recover() throws JMSException {
        requireOpen();
        if (mode == SESSION_TRANSACTED) {
            throw new IllegalStateException("a transacted session rolls back, and does not recover");
        }
        database.rollback("the session was recovered");
    }

    @Override
    public void close() throws JMSException {
        if (isCallingListener()) {
            throw new IllegalStateException("a listener cannot close its own session");
        }
        // A listener that is running may go on using the session until it returns.
        closing = true;
        signal.raise();
        awaitDelivery();
        completions.await("close its own session");
        closed = true;
        database.close();
        consumers.forEach(PgaqConsumer::close);
        connection.remove(this);
    }

    // Messages.

    @Override
    public Message createMessage() throws JMSException {
        requireOpen();
        return new PgaqMessage();
    }

    @Override
    public TextMessage createTextMessage() throws JMSException {
        return createTextMessage(null);
    }

    @Override
    public TextMessage createTextMessage(String text) throws JMSException {
        requireOpen();
        return new PgaqTextMessage(text);
    }

    @Override
    public BytesMessage createBytesMessage() throws JMSException {
        requireOpen();
        return new PgaqBytesMessage(new byte[0]);
    }

    @Override
    public MapMessage createMapMessage() throws JMSException {
        requireOpen();
        return new PgaqMapMessage(Map.of());
    }

    @Override
    public StreamMessage createStreamMessage() throws JMSException {
        requireOpen();
        return new PgaqStreamMessage(List.of());
    }

    @Override
    public ObjectMessage createObjectMessage() throws JMSException {
        return createObjectMessage(null);
    }

    @Override
    public ObjectMessage createObjectMessage(Serializable object) throws JMSException {
        requireOpen();
        return PgaqObjectMessage.of(object);
    }

    // Destinations.

    @Override
    public PgaqQueue createQueue(String name) throws JMSException {
        requireOpenFor(Domain.QUEUES);
        return Destinations.queue(Destinations.requireName(name));
    }

    @Override
    public PgaqTopic createTopic(String name) throws JMSException {
        requireOpenFor(Domain.TOPICS);
        return Destinations.topic(Destinations.requireName(name));
    }

    @Override
    public TemporaryQueue createTemporaryQueue() throws JMSException {
        requireOpenFor(Domain.QUEUES);
        return new Destinations.PgaqTemporaryQueue(connection.createTemporary(false), connection);
    }

    @Override
    public TemporaryTopic createTemporaryTopic() throws JMSException {
        requireOpenFor(Domain.TOPICS);
        return new Destinations.PgaqTemporaryTopic(connection.createTemporary(true), connection);
    }

    // Producers and browsers.

    @Override
    public MessageProducer createProducer(Destination destination) throws JMSException {
        requireOpen();
        if (destination != null) {
            queues.knownQueue(destination);
        }
        return new PgaqProducer(this, destination);
    }

    @Override
    public QueueSender createSender(Queue queue) throws JMSException {
        return (QueueSender) createProducer(queue);
    }

    @Override
    public TopicPublisher createPublisher(Topic topic) throws JMSException {
        return (TopicPublisher) createProducer(topic);
    }

    @Override
    public QueueBrowser createBrowser(Queue queue) throws JMSException {
        return createBrowser(queue, null);
    }

    @Override
    public QueueBrowser createBrowser(Queue queue, String selector) throws JMSException {
        requireOpenFor(Domain.QUEUES);
        Selector parsed = Selector.of(selector);
        return new PgaqBrowser(this, Source.of(queues.findQueue(queue, false), queue, null, parsed), parsed);
    }

    // Consumers.

    @Override
    public MessageConsumer createConsumer(Destination destination) throws JMSException {
        return createConsumer(destination, null);
    }

    @Override
    public MessageConsumer createConsumer(Destination destination, String selector) throws JMSException {
        return createConsumer(destination, selector, false);
    }

    @Override
    public MessageConsumer createConsumer(Destination destination, String selector, boolean noLocal)
            throws JMSException {
        requireOpen();
        Selector parsed = Selector.of(selector);
        if (destination instanceof Topic topic) {
            QueueInfo queue = queues.toConsume(topic, true);
            return add(connection.subscriptions().unshared(queue, topic, parsed, noLocal), parsed, noLocal);
        }
        Source source = Source.of(queues.toConsume(destination, false), destination, null, parsed);
        return add(new Subscriptions.Opened(source, null), parsed, false);
    }

    @Override
    public QueueReceiver createReceiver(Queue queue) throws JMSException {
        return (QueueReceiver) createConsumer(queue);
    }

    @Override
    public QueueReceiver createReceiver(Queue queue, String selector) throws JMSException {
        return (QueueReceiver) createConsumer(queue, selector);
    }

    @Override
    public TopicSubscriber createSubscriber(Topic topic) throws JMSException {
        return (TopicSubscriber) createConsumer(topic);
    }

    @Override
    public TopicSubscriber createSubscriber(Topic topic, String selector, boolean noLocal) throws JMSException {
        return (TopicSubscriber) createConsumer(topic, selector, noLocal);
    }

    @Override
    public MessageConsumer createSharedConsumer(Topic topic, String name) throws JMSException {
        return createSharedConsumer(topic, name, null);
    }

    @Override
    public MessageConsumer createSharedConsumer(Topic topic, String name, String selector) throws JMSException {
        QueueInfo queue = topicToConsume(topic);
        Selector parsed = Selector.of(selector);
        Subscriptions subscriptions = connection.subscriptions();
        return add(subscriptions.shared(queue, topic, Destinations.requireName(name), parsed), parsed, false);
    }

    @Override
    public TopicSubscriber createDurableSubscriber(Topic topic, String name) throws JMSException {
        return durable(topic, name, false, null, false);
    }

    @Override
    public TopicSubscriber createDurableSubscriber(Topic topic, String name, String selector, boolean noLocal)
            throws JMSException {
        return durable(topic, name, false, selector, noLocal);
    }

    @Override
    public MessageConsumer createDurableConsumer(Topic topic, String name) throws JMSException {
        return durable(topic, name, false, null, false);
    }

    @Override
    public MessageConsumer createDurableConsumer(Topic topic, String name, String selector, boolean noLocal)
            throws JMSException {
        return durable(topic, name, false, selector, noLocal);
    }

    @Override
    public MessageConsumer createSharedDurableConsumer(Topic topic, String name) throws JMSException {
        return durable(topic, name, true, null, false);
    }

    @Override
    public MessageConsumer createSharedDurableConsumer(Topic topic, String name, String selector) throws JMSException {
        return durable(topic, name, true, selector, false);
    }

    @Override
    public void unsubscribe(String name) throws JMSException {
        requireOpenFor(Domain.TOPICS);
        connection.subscriptions().unsubscribe(Destinations.requireName(name));
    }

    // A listener for the whole session is optional, and only for application servers.

    @Override
    public MessageListener getMessageListener() throws JMSException {
        requireOpen();
        return null;
    }

    @Override
    public void setMessageListener(MessageListener listener) throws JMSException {
        requireOpen();
        throw Errors.unsupported("a session's own listener; set one on a consumer");
    }

    @Override
    public void run() {
        throw new UnsupportedOperationException("pgaq does not support a session's own listener");
    }

    // What the session's consumers and producers use.

    final QueueFinder queues() {
        return queues;
    }

    final PgaqConnection connection() {
        return connection;
    }

    final SessionDatabase database() {
        return database;
    }

    final List<PgaqConsumer> consumers() {
        return consumers;
    }

    final Completions completions() {
        return completions;
    }

    final Signal signal() {
        return signal;
    }

    final int mode() {
        return mode;
    }

    final boolean isClosing() {
        return closing;
    }

    /** Whether the caller is one of its message listeners. */
    final boolean isDelivering() {
        return delivery.isHeldByCurrentThread();
    }

    final boolean isCallingListener() {
        return isDelivering() || completions.isCalling();
    }

    final boolean acknowledgesAutomatically() {
        return mode == AUTO_ACKNOWLEDGE || mode == DUPS_OK_ACKNOWLEDGE;
    }

    final void acknowledgeIfAutomatic() throws JMSException {
        if (acknowledgesAutomatically()) {
            database.commit();
        }
    }

    final void acknowledge() throws JMSException {
        requireOpen();
        if (mode == CLIENT_ACKNOWLEDGE) {
            database.commit();
        }
    }

    final void startDispatching() {
        if (dispatching.compareAndSet(false, true)) {
            Dispatcher.start(this);
        }
        signal.raise();
    }

    /** Makes the call unless the connection is stopped or the session is closing, and else gives null. */
    final <T> T whileDelivering(Errors.Call<T> call) throws JMSException {
        delivery.lock();
        try {
            return connection.isStarted() && !closing ? call.call() : null;
        } finally {
            delivery.unlock();
        }
    }

    final void awaitDelivery() {
        delivery.lock();
        delivery.unlock();
    }

    final void requireOpen() throws IllegalStateException {
        if (closed) {
            throw Errors.closed("session");
        }
    }

    private QueueInfo topicToConsume(Topic topic) throws JMSException {
        requireOpenFor(Domain.TOPICS);
        return queues.toConsume(topic, true);
    }

    private PgaqConsumer durable(Topic topic, String name, boolean shared, String selector, boolean noLocal)
            throws JMSException {
        QueueInfo queue = topicToConsume(topic);
        Selector parsed = Selector.of(selector);
        return add(connection.subscriptions()
                .durable(queue, topic, Destinations.requireName(name), shared, parsed, noLocal), parsed, noLocal);
    }

    private PgaqConsumer add(Subscriptions.Opened opened, Selector selector, boolean noLocal) {
        PgaqConsumer consumer = new PgaqConsumer(this, opened.source(), opened.hold(), selector, noLocal);
        consumers.add(consumer);
        return consumer;
    }

    private void requireOpenFor(Domain domain) throws IllegalStateException {
        requireOpen();
        connection.domain().require(domain);
    }

    private void requireTransacted(String action) throws IllegalStateException {
        requireOpen();
        if (mode != SESSION_TRANSACTED) {
            throw new IllegalStateException("a session that is not transacted cannot " + action);
        }
        completions.await(action);
    }
}
