package pgaq.jms;

import jakarta.jms.IllegalStateException;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageListener;
import jakarta.jms.Queue;
import jakarta.jms.QueueReceiver;
import jakarta.jms.Topic;
import jakarta.jms.TopicSubscriber;
import jakarta.jms.TransactionRolledBackException;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

final class PgaqConsumer implements QueueReceiver, TopicSubscriber {
    /** Before a shorter pause it is not worth asking the database when the next message is due. */
    private static final long SHORT_PAUSE = Duration.ofMillis(50).toNanos();

    private final PgaqSession session;
    private final Source source;
    /** Null if it needs none. */
    private final Hold hold;
    private final Selector selector;
    private final boolean noLocal;
    private final Lull lull;
    private final AtomicBoolean closed = new AtomicBoolean();
    private volatile MessageListener listener;

    PgaqConsumer(PgaqSession session, Source source, Hold hold, Selector selector, boolean noLocal) {
        this.session = session;
        this.source = source;
        this.hold = hold;
        this.selector = selector;
        this.noLocal = noLocal;
        this.lull = new Lull(source.queue().name(), session.signal());
    }

    /** Looks at a message before it is acknowledged. */
    private interface Check {
        void of(PgaqMessage message) throws JMSException;
    }

    /** A timeout in nanoseconds. To JMS, 0 means for ever. */
    static long patience(long timeoutMillis) {
        return timeoutMillis == 0 ? Long.MAX_VALUE : TimeUnit.MILLISECONDS.toNanos(timeoutMillis);
    }

    String queueName() {
        return source.queue().name();
    }

    MessageListener listener() {
        return listener;
    }

    PgaqMessage take() throws JMSException {
        if (closed.get()) {
            return null;
        }
        AtomicInteger rows = new AtomicInteger();
        PgaqMessage message = session.database().take(source, row -> {
            rows.incrementAndGet();
            PgaqMessage read = row.toMessage(source.queue(), source.destination(), session);
            if (read instanceof PgaqObjectMessage object) {
                object.readAhead();
            }
            return read;
        });
        if (message != null || rows.get() == Transaction.MAX_UNREADABLE) {
            lull.end();
        }
        return message;
    }

    /** The nanoseconds to wait after finding no message, unless the session's signal is raised first. */
    long nextPause() throws JMSException {
        Long pause = session.whileDelivering(() -> {
            if (closed.get()) {
                return null;
            }
            long polling = Math.min(lull.nextPause(), session.connection().settings().pollInterval().toNanos());
            session.connection().watcher().add(lull);
            long untilDue = polling < SHORT_PAUSE ? 0 : session.database().read(source::timeUntilNext).toNanos();
            return untilDue > 0 ? Math.min(polling, untilDue) : polling;
        });
        if (pause == null) {
            lull.leave();
        }
        return Objects.requireNonNullElse(pause, Long.MAX_VALUE);
    }

    private PgaqMessage receive(long patience, Check check) throws JMSException {
        requireOpen();
        if (listener != null) {
            throw new IllegalStateException("the consumer has a message listener");
        }
        long began = System.nanoTime();
        try {
            while (true) {
                long seen = session.signal().count();
                PgaqMessage message = session.whileDelivering(() -> takeAndAcknowledge(check));
                long left = patience - (System.nanoTime() - began);
                if (message != null || patience <= 0 || left <= 0 || closed.get() || session.isClosing()) {
                    return message;
                }
                session.signal().await(seen, Math.min(left, nextPause()));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw Errors.because(e, new JMSException("the thread was interrupted"));
        } finally {
            lull.leave();
        }
    }

    private PgaqMessage takeAndAcknowledge(Check check) throws JMSException {
        PgaqMessage message = take();
        if (message == null) {
            return null;
        }
        try {
            check.of(message);
            session.acknowledgeIfAutomatic();
        } catch (MessageFormatException | RuntimeException | Error e) {
            if (session.acknowledgesAutomatically()) {
                session.database().rollback(e.toString());
            }
            throw e;
        } catch (TransactionRolledBackException e) {
            return null; // It is in the queue again.
        } catch (JMSException e) {
            // The commit may have gone through. To deliver it twice is better than never.
            if (!Errors.isLoss(e)) {
                throw e;
            }
        }
        return message;
    }

    <T> T receiveBody(Class<T> type, long patience) throws JMSException {
        AtomicReference<T> body = new AtomicReference<>();
        PgaqMessage received = receive(patience, message -> {
            body.set(message.getBody(type));
            if (body.get() == null) {
                throw new MessageFormatException("the message has no body");
            }
        });
        return received == null ? null : body.get();
    }

    @Override
    public Message receive() throws JMSException {
        return receive(0);
    }

    @Override
    public Message receive(long timeout) throws JMSException {
        return receive(patience(timeout), message -> { });
    }

    @Override
    public Message receiveNoWait() throws JMSException {
        return receive(0, message -> { });
    }

    @Override
    public void setMessageListener(MessageListener listener) throws JMSException {
        requireOpen();
        this.listener = listener;
        if (listener == null) {
            lull.leave();
        } else {
            session.startDispatching();
        }
    }

    @Override
    public MessageListener getMessageListener() throws JMSException {
        requireOpen();
        return listener;
    }

    @Override
    public String getMessageSelector() throws JMSException {
        requireOpen();
        return selector.text();
    }

    @Override
    public Queue getQueue() throws JMSException {
        requireOpen();
        return (Queue) source.destination();
    }

    @Override
    public Topic getTopic() throws JMSException {
        requireOpen();
        return (Topic) source.destination();
    }

    @Override
    public boolean getNoLocal() throws JMSException {
        requireOpen();
        return noLocal;
    }

    /** Messages that it has received stay the session's, to acknowledge or not. */
    @Override
    public void close() {
        if (closed.getAndSet(true)) {
            return;
        }
        session.signal().raise();
        session.awaitDelivery();
        session.consumers().remove(this);
        session.connection().watcher().remove(lull);
        if (hold != null) {
            session.connection().watcher().release(hold);
        }
    }

    private void requireOpen() throws JMSException {
        session.requireOpen();
        if (closed.get()) {
            throw Errors.closed("consumer");
        }
    }
}
