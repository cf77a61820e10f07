package pgaq.jms;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.Queue;
import jakarta.jms.QueueBrowser;
import java.lang.System.Logger.Level;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Enumeration;
import java.util.List;
import java.util.NoSuchElementException;

/** Shows a queue's ready messages, a page at a time. */
final class PgaqBrowser implements QueueBrowser {
    private static final int PAGE_SIZE = 50;

    private final PgaqSession session;
    private final Source source;
    private final Selector selector;
    private volatile boolean closed;

    PgaqBrowser(PgaqSession session, Source source, Selector selector) {
        this.session = session;
        this.source = source;
        this.selector = selector;
    }

    @Override
    public Queue getQueue() throws JMSException {
        requireOpen();
        return (Queue) source.destination();
    }

    @Override
    public String getMessageSelector() throws JMSException {
        requireOpen();
        return selector.text();
    }

    @Override
    public Enumeration<Message> getEnumeration() throws JMSException {
        requireOpen();
        return new Pages();
    }

    @Override
    public void close() {
        closed = true;
    }

    private void requireOpen() throws JMSException {
        session.requireOpen();
        if (closed) {
            throw Errors.closed("browser");
        }
    }

    private final class Pages implements Enumeration<Message> {
        private final Deque<Message> page = new ArrayDeque<>();
        private Row last;
        private boolean ended;

        @Override
        public boolean hasMoreElements() {
            while (page.isEmpty() && !ended && !closed) {
                Errors.run(this::turnPage);
            }
            return !page.isEmpty();
        }

        @Override
        public Message nextElement() {
            if (!hasMoreElements()) {
                throw new NoSuchElementException("the browser has no more messages");
            }
            return page.remove();
        }

        private void turnPage() throws JMSException {
            List<Row> rows = session.database().read(jdbc -> source.browse(jdbc, PAGE_SIZE, last));
            ended = rows.isEmpty();
            for (Row row : rows) {
                last = row;
                try {
                    PgaqMessage message = row.toMessage(source.queue(), source.destination(), session);
                    // It was not received, so it acknowledges nothing.
                    message.receivedBy(null);
                    page.add(message);
                } catch (MessageFormatException e) {
                    Errors.LOG.log(Level.WARNING, "queue " + source.queue().name() + ": " + e.getMessage());
                }
            }
        }
    }
}
