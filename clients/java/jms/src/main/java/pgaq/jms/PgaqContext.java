package pgaq.jms;

import jakarta.jms.BytesMessage;
import jakarta.jms.ConnectionMetaData;
import jakarta.jms.Destination;
import jakarta.jms.ExceptionListener;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import jakarta.jms.StreamMessage;
import jakarta.jms.TemporaryQueue;
import jakarta.jms.TemporaryTopic;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.io.Serializable;
import java.util.concurrent.atomic.AtomicInteger;

/** The simplified API: a connection and a session in one. */
public class PgaqContext implements JMSContext {
    private final PgaqConnection connection;
    private final int sessionMode;
    /** How many open contexts share the connection. */
    private final AtomicInteger users;
    /** Null until it is needed, since a client id can be set only before that. */
    private PgaqSession session;
    private boolean autoStart = true;
    private boolean closed;

    PgaqContext(PgaqConnection connection, int sessionMode, AtomicInteger users) {
        this.connection = connection;
        this.sessionMode = sessionMode;
        this.users = users;
        users.incrementAndGet();
    }

    /** The session behind this context, which has what pgaq adds to JMS. */
    public PgaqSession getSession() {
        return Errors.get(this::session);
    }

    /** The same as {@link PgaqSession#getDBConnection}. */
    public java.sql.Connection getDBConnection() {
        return Errors.get(() -> session().getDBConnection());
    }

    PgaqSession openSession(PgaqConnection on) throws JMSException {
        return on.createSession(sessionMode);
    }

    private synchronized PgaqConnection connection() throws JMSException {
        if (closed) {
            throw Errors.closed("context");
        }
        return connection;
    }

    private synchronized PgaqSession session() throws JMSException {
        PgaqConnection open = connection();
        if (session == null) {
            session = openSession(open);
        }
        return session;
    }

    private JMSConsumer consumer(Errors.Call<MessageConsumer> create) {
        PgaqConsumer consumer = (PgaqConsumer) Errors.get(create);
        if (autoStart) {
            start();
        }
        return new PgaqContextConsumer(consumer);
    }

    @Override
    public JMSContext createContext(int mode) {
        Errors.run(() -> PgaqSession.checkMode(mode));
        return new PgaqContext(Errors.get(this::connection), mode, users);
    }

    @Override
    public void close() {
        PgaqSession opened;
        synchronized (this) {
            if (closed) {
                return;
            }
            opened = session;
        }
        // A listener that is running may go on using the context, so that closes last.
        if (opened != null) {
            Errors.run(opened::close);
        }
        synchronized (this) {
            if (closed) {
                return;
            }
            closed = true;
        }
        if (users.decrementAndGet() == 0) {
            Errors.run(connection::close);
        }
    }

    @Override
    public JMSProducer createProducer() {
        return new PgaqContextProducer(getSession());
    }

    @Override
    public String getClientID() {
        return Errors.get(() -> connection().getClientID());
    }

    @Override
    public void setClientID(String clientId) {
        Errors.run(() -> connection().setClientID(clientId));
    }

    @Override
    public ConnectionMetaData getMetaData() {
        return Errors.get(() -> connection().getMetaData());
    }

    @Override
    public ExceptionListener getExceptionListener() {
        return Errors.get(() -> connection().getExceptionListener());
    }

    @Override
    public void setExceptionListener(ExceptionListener listener) {
        Errors.run(() -> connection().setExceptionListener(listener));
    }

    @Override
    public void start() {
        Errors.run(() -> connection().start());
    }

    @Override
    public void stop() {
        Errors.run(() -> connection().stop());
    }

    @Override
    public void setAutoStart(boolean autoStart) {
        Errors.get(this::connection);
        this.autoStart = autoStart;
    }

    @Override
    public boolean getAutoStart() {
        Errors.get(this::connection);
        return autoStart;
    }

    @Override
    public boolean getTransacted() {
        return Errors.get(() -> session().getTransacted());
    }

    @Override
    public int getSessionMode() {
        return Errors.get(() -> session().getAcknowledgeMode());
    }

    @Override
    public void commit() {
        Errors.run(() -> session().commit());
    }

    @Override
    public void rollback() {
        Errors.run(() -> session().rollback());
    }

    @Override
    public void recover() {
        Errors.run(() -> session().recover());
    }

    @Override
    public void acknowledge() {
        Errors.run(() -> session().acknowledge());
    }

    @Override
    public void unsubscribe(String name) {
        Errors.run(() -> session().unsubscribe(name));
    }

    @Override
    public Message createMessage() {
        return Errors.get(() -> session().createMessage());
    }

    @Override
    public BytesMessage createBytesMessage() {
        return Errors.get(() -> session().createBytesMessage());
    }

    @Override
    public MapMessage createMapMessage() {
        return Errors.get(() -> session().createMapMessage());
    }

    @Override
    public StreamMessage createStreamMessage() {
        return Errors.get(() -> session().createStreamMessage());
    }

    @Override
    public ObjectMessage createObjectMessage() {
        return Errors.get(() -> session().createObjectMessage());
    }

    @Override
    public TextMessage createTextMessage() {
        return Errors.get(() -> session().createTextMessage());
    }

    @Override
    public TemporaryQueue createTemporaryQueue() {
        return Errors.get(() -> session().createTemporaryQueue());
    }

    @Override
    public TemporaryTopic createTemporaryTopic() {
        return Errors.get(() -> session().createTemporaryTopic());
    }

    @Override
    public ObjectMessage createObjectMessage(Serializable object) {
        return Errors.get(() -> session().createObjectMessage(object));
    }

    @Override
    public TextMessage createTextMessage(String text) {
        return Errors.get(() -> session().createTextMessage(text));
    }

    @Override
    public Queue createQueue(String name) {
        return Errors.get(() -> session().createQueue(name));
    }

    @Override
    public Topic createTopic(String name) {
        return Errors.get(() -> session().createTopic(name));
    }

    @Override
    public QueueBrowser createBrowser(Queue queue) {
        return Errors.get(() -> session().createBrowser(queue));
    }

    @Override
    public QueueBrowser createBrowser(Queue queue, String selector) {
        return Errors.get(() -> session().createBrowser(queue, selector));
    }

    @Override
    public JMSConsumer createConsumer(Destination destination) {
        return consumer(() -> session().createConsumer(destination));
    }

    @Override
    public JMSConsumer createConsumer(Destination destination, String selector) {
        return consumer(() -> session().createConsumer(destination, selector));
    }

    @Override
    public JMSConsumer createConsumer(Destination destination, String selector, boolean noLocal) {
        return consumer(() -> session().createConsumer(destination, selector, noLocal));
    }

    @Override
    public JMSConsumer createDurableConsumer(Topic topic, String name) {
        return consumer(() -> session().createDurableConsumer(topic, name));
    }

    @Override
    public JMSConsumer createDurableConsumer(Topic topic, String name, String selector, boolean noLocal) {
        return consumer(() -> session().createDurableConsumer(topic, name, selector, noLocal));
    }

    @Override
    public JMSConsumer createSharedConsumer(Topic topic, String name) {
        return consumer(() -> session().createSharedConsumer(topic, name));
    }

    @Override
    public JMSConsumer createSharedConsumer(Topic topic, String name, String selector) {
        return consumer(() -> session().createSharedConsumer(topic, name, selector));
    }

    @Override
    public JMSConsumer createSharedDurableConsumer(Topic topic, String name) {
        return consumer(() -> session().createSharedDurableConsumer(topic, name));
    }

    @Override
    public JMSConsumer createSharedDurableConsumer(Topic topic, String name, String selector) {
        return consumer(() -> session().createSharedDurableConsumer(topic, name, selector));
    }
}
