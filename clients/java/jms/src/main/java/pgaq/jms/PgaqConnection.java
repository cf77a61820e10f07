package pgaq.jms;

import jakarta.jms.ConnectionConsumer;
import jakarta.jms.ConnectionMetaData;
import jakarta.jms.Destination;
import jakarta.jms.ExceptionListener;
import jakarta.jms.IllegalStateException;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.JMSException;
import jakarta.jms.Queue;
import jakarta.jms.QueueConnection;
import jakarta.jms.QueueSession;
import jakarta.jms.ServerSessionPool;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import jakarta.jms.TopicConnection;
import jakarta.jms.TopicSession;
import java.lang.System.Logger.Level;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.function.Predicate;

class PgaqConnection implements QueueConnection, TopicConnection {
    /** How many queues a connection remembers. A server that replies meets ever new temporary ones. */
    private static final int MAX_KNOWN_QUEUES = 1000;

    private final Domain domain;
    private final Settings settings;
    private final ConnectionSource connections;
    private final Watcher watcher;
    private final List<PgaqSession> sessions = new CopyOnWriteArrayList<>();
    private final Map<String, QueueInfo> knownQueues = new ConcurrentHashMap<>();
    private final Map<String, Hold> temporaries = new ConcurrentHashMap<>();
    private final ExecutorService reports = Threads.inOrder("exceptions");
    private final String id = UUID.randomUUID().toString();
    private volatile String clientId;
    private volatile ExceptionListener exceptionListener;
    private volatile boolean used;
    private volatile boolean started;
    private volatile boolean closed;

    PgaqConnection(PgaqConnectionFactory factory, Domain domain, String user, String password) {
        this.domain = domain;
        this.settings = factory.settings();
        this.connections = factory.connections(user, password);
        this.watcher = factory.watcher(user, password, this::report);
    }

    final Domain domain() {
        return domain;
    }

    final Settings settings() {
        return settings;
    }

    final ConnectionSource connections() {
        return connections;
    }

    final Watcher watcher() {
        return watcher;
    }

    final boolean isStarted() {
        return started;
    }

    /** How {@code noLocal} knows this connection's messages. */
    final String sender() {
        return Objects.requireNonNullElse(clientId, id);
    }

    final Subscriptions subscriptions() {
        return new Subscriptions(watcher, clientId, sender());
    }

    /** What was last learnt of a queue, or null. */
    final QueueInfo knownQueue(String name) {
        return knownQueues.get(name);
    }

    final void learnQueue(String name, QueueInfo queue) {
        if (knownQueues.size() >= MAX_KNOWN_QUEUES) {
            knownQueues.clear();
        }
        knownQueues.put(name, queue);
    }

    final void forgetQueue(String name) {
        knownQueues.remove(name);
    }

    final String createTemporary(boolean isTopic) throws JMSException {
        Hold hold = Hold.temporaryQueue(Destinations.temporaryName(), isTopic);
        watcher.acquire(hold);
        temporaries.put(hold.queue(), hold);
        return hold.queue();
    }

    final boolean mayConsume(String queue) {
        return !queue.startsWith(Destinations.TEMPORARY) || temporaries.containsKey(queue);
    }

    final void deleteTemporary(String name) throws JMSException {
        if (sessions.stream().flatMap(session -> session.consumers().stream())
                .anyMatch(consumer -> consumer.queueName().equals(name))) {
            throw new IllegalStateException(name + " has a consumer");
        }
        forgetQueue(name);
        Hold hold = temporaries.remove(name);
        if (hold != null) {
            watcher.release(hold);
        }
    }

    /** Tells the exception listener, on a thread of its own so that it may close the connection. */
    final void report(JMSException error) {
        ExceptionListener listener = exceptionListener;
        if (listener == null) {
            Errors.LOG.log(Level.WARNING, error.getMessage());
        } else if (!closed) {
            reports.execute(() -> listener.onException(error));
        }
    }

    final <S extends PgaqSession> S add(S session) {
        sessions.add(session);
        return session;
    }

    final void remove(PgaqSession session) {
        sessions.remove(session);
    }

    private void requireOpen() throws IllegalStateException {
        if (closed) {
            throw Errors.closed("connection");
        }
    }

    /** From here on the client id is fixed. */
    final void use() throws IllegalStateException {
        requireOpen();
        used = true;
    }

    /** It would wait for itself. */
    private void refuseIfAny(Predicate<PgaqSession> isCaller, String action) throws IllegalStateException {
        if (sessions.stream().anyMatch(isCaller)) {
            throw new IllegalStateException("a listener cannot " + action + " its own connection");
        }
    }

    @Override
    public PgaqSession createSession() throws JMSException {
        return createSession(Session.AUTO_ACKNOWLEDGE);
    }

    @Override
    public PgaqSession createSession(int mode) throws JMSException {
        use();
        PgaqSession.checkMode(mode);
        return add(new PgaqSession(this, mode, settings.outerTransactions()));
    }

    @Override
    public PgaqSession createSession(boolean transacted, int mode) throws JMSException {
        if (transacted) {
            return createSession(Session.SESSION_TRANSACTED);
        }
        // Many programs pass 0, which is SESSION_TRANSACTED, to mean that they do not care.
        return createSession(mode == Session.SESSION_TRANSACTED ? Session.AUTO_ACKNOWLEDGE : mode);
    }

    @Override
    public QueueSession createQueueSession(boolean transacted, int mode) throws JMSException {
        return createSession(transacted, mode);
    }

    @Override
    public TopicSession createTopicSession(boolean transacted, int mode) throws JMSException {
        return createSession(transacted, mode);
    }

    @Override
    public String getClientID() throws JMSException {
        requireOpen();
        return clientId;
    }

    @Override
    public synchronized void setClientID(String wanted) throws JMSException {
        requireOpen();
        if (used) {
            throw new IllegalStateException("a client id can be set only once, before the connection is used");
        } else if (wanted == null || wanted.isEmpty()) {
            throw new InvalidClientIDException("the client id is empty");
        } else if (watcher.acquire(Hold.clientId(wanted)) == 0) {
            throw new InvalidClientIDException("another connection has the client id " + wanted);
        }
        clientId = wanted;
        used = true;
    }

    @Override
    public ConnectionMetaData getMetaData() throws JMSException {
        requireOpen();
        return new PgaqMetaData();
    }

    @Override
    public ExceptionListener getExceptionListener() throws JMSException {
        requireOpen();
        return exceptionListener;
    }

    @Override
    public void setExceptionListener(ExceptionListener listener) throws JMSException {
        use();
        exceptionListener = listener;
        // It notices an outage even if no session is at work.
        if (listener != null) {
            watcher.start();
        }
    }

    @Override
    public void start() throws JMSException {
        use();
        started = true;
        sessions.forEach(session -> session.signal().raise());
    }

    @Override
    public void stop() throws JMSException {
        use();
        refuseIfAny(PgaqSession::isDelivering, "stop");
        started = false;
        // A completion listener may stop it too, and its session's message listener may be waiting for that one.
        sessions.stream().filter(session -> !session.completions().isCalling()).forEach(PgaqSession::awaitDelivery);
    }

    @Override
    public void close() throws JMSException {
        refuseIfAny(PgaqSession::isCallingListener, "close");
        started = false;
        // A listener that is still running may use the connection, even to make a session.
        while (!sessions.isEmpty()) {
            for (PgaqSession session : sessions) {
                session.close();
            }
        }
        closed = true;
        watcher.close();
    }

    @Override
    public ConnectionConsumer createConnectionConsumer(Destination destination, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        throw noConnectionConsumers(domain);
    }

    @Override
    public ConnectionConsumer createConnectionConsumer(Queue queue, String selector, ServerSessionPool pool,
            int maxMessages) throws JMSException {
        throw noConnectionConsumers(domain);
    }

    @Override
    public ConnectionConsumer createConnectionConsumer(Topic topic, String selector, ServerSessionPool pool,
            int maxMessages) throws JMSException {
        throw noConnectionConsumers(domain);
    }

    @Override
    public ConnectionConsumer createDurableConnectionConsumer(Topic topic, String name, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        throw noConnectionConsumers(Domain.TOPICS);
    }

    @Override
    public ConnectionConsumer createSharedConnectionConsumer(Topic topic, String name, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        throw noConnectionConsumers(Domain.TOPICS);
    }

    @Override
    public ConnectionConsumer createSharedDurableConnectionConsumer(Topic topic, String name, String selector,
            ServerSessionPool pool, int maxMessages) throws JMSException {
        throw noConnectionConsumers(Domain.TOPICS);
    }

    private JMSException noConnectionConsumers(Domain wanted) throws JMSException {
        requireOpen();
        domain.require(wanted);
        return Errors.unsupported("connection consumers, which are optional and for application servers");
    }
}
