package pgaq.jms;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageListener;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import java.lang.System.Logger.Level;
import java.time.Duration;
import java.util.Objects;

/** The thread that calls one session's message listeners, one at a time and in turn. */
final class Dispatcher implements Runnable {
    private static final long FIRST_RETRY = Duration.ofMillis(100).toNanos();
    private static final long LAST_RETRY = Duration.ofSeconds(5).toNanos();

    private final PgaqSession session;
    /** Zero unless the last round has failed. */
    private long retryPause;

    private Dispatcher(PgaqSession session) {
        this.session = session;
    }

    static void start(PgaqSession session) {
        Thread thread = Threads.daemon("listener", new Dispatcher(session));
        // A program that only listens must not exit.
        thread.setDaemon(false);
        thread.start();
    }

    @Override
    public void run() {
        while (true) {
            long seen = session.signal().count();
            if (session.isClosing()) {
                return;
            }
            try {
                session.signal().await(seen, round());
            } catch (InterruptedException e) {
                // Only closing the session stops it. A listener may have left the flag set.
                Errors.LOG.log(Level.DEBUG, "a listener's thread was interrupted", e);
            }
        }
    }

    /** Offers each listener one message, and gives the nanoseconds to wait. */
    private long round() {
        long pause = Long.MAX_VALUE;
        JMSException failure = null;
        for (PgaqConsumer consumer : session.consumers()) {
            try {
                if (consumer.listener() != null) {
                    pause = Math.min(pause, session.whileDelivering(() -> deliver(consumer)) == null
                            ? consumer.nextPause() : 0);
                }
            } catch (JMSException e) {
                failure = e;
            } catch (RuntimeException | Error e) {
                // Nothing would start this thread again.
                failure = Errors.because(e, new JMSException(e.toString()));
            }
        }
        if (failure == null) {
            retryPause = 0;
            return pause;
        }
        report(failure);
        retryPause = Math.min(LAST_RETRY, Math.max(FIRST_RETRY, retryPause * 2));
        return Math.min(pause, retryPause);
    }

    private void report(JMSException failure) {
        // A transaction that is beyond saving would keep all later messages out.
        if (failure instanceof TransactionRolledBackException) {
            session.database().rollback(failure.getMessage());
        }
        // The loss of a connection has been reported by whoever noticed it.
        if (retryPause == 0 && !Errors.isLoss(failure) && !session.isClosing()) {
            session.connection().report(failure);
        }
    }

    private Message deliver(PgaqConsumer consumer) throws JMSException {
        MessageListener listener = consumer.listener();
        Message message = listener == null ? null : consumer.take();
        if (message == null) {
            return null;
        }
        try {
            // It may have been replaced during the take, and the message sent after that.
            Objects.requireNonNullElse(consumer.listener(), listener).onMessage(message);
        } catch (Exception | Error e) { // A listener in Kotlin, or one that uses Lombok, throws checked ones too.
            Errors.LOG.log(Level.WARNING, "a listener has failed on " + message.getJMSMessageID(), e);
            // JMS would leave a transaction open too, but then the next commit would store the half-done work.
            if (session.mode() != Session.CLIENT_ACKNOWLEDGE) {
                session.database().rollback(e.toString());
            }
            return message;
        }
        session.acknowledgeIfAutomatic();
        return message;
    }
}
