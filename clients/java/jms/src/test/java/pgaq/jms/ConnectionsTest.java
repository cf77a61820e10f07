package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.CompletionListener;
import jakarta.jms.Connection;
import jakarta.jms.IllegalStateRuntimeException;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Waiting, stopping, and losing the database. */
class ConnectionsTest extends JmsCase {
    private final BlockingQueue<String> texts = new LinkedBlockingQueue<>();
    private final BlockingQueue<JMSException> errors = new LinkedBlockingQueue<>();
    private final String application = newName();

    private Connection connectUnpooled() throws JMSException {
        factory = new PgaqConnectionFactory(TestDatabase.unpooled(application));
        Connection connection = connect(null);
        connection.setExceptionListener(errors::add);
        return connection;
    }

    private void note(Message message) {
        texts.add(Errors.get(() -> message.getBody(String.class)));
    }

    private String idleLocks() throws SQLException {
        return sql("select count(*) from pg_locks join pg_stat_activity using (pid) "
                + "where application_name = ? and locktype = 'advisory' and state = 'idle'", application);
    }

    @ParameterizedTest
    @ValueSource(ints = {Session.AUTO_ACKNOWLEDGE, Session.CLIENT_ACKNOWLEDGE, Session.SESSION_TRANSACTED})
    void anIdleListenerHoldsNoTransactionAndIsWokenByANotification(int mode) throws Exception {
        Queue queue = queue();
        factory = new PgaqConnectionFactory(TestDatabase.unpooled(application));
        PgaqSession listening = session(mode);
        listening.createConsumer(queue).setMessageListener(this::note);
        await("1", this::idleLocks);
        await("0", () -> sql("select count(xact_start) from pg_stat_activity where application_name = ?", application));

        // A poll would find the message too, but raises no signal.
        long signals = listening.signal().count();
        send(queue, "wake up");
        await(true, () -> listening.signal().count() > signals);
        assertEquals("wake up", next(texts));
    }

    @Test
    void aStopWaitsForTheListenerAndThenNothingIsDelivered() throws Exception {
        Queue queue = queue();
        send(queue, "first", "second");
        Connection connection = connect(null);
        Semaphore mayReturn = new Semaphore(0);
        connection.createSession().createConsumer(queue).setMessageListener(message -> {
            note(message);
            mayReturn.acquireUninterruptibly();
        });
        assertEquals("first", next(texts));
        CompletableFuture<Void> stop = CompletableFuture.runAsync(() -> Errors.run(connection::stop));
        await(false, ((PgaqConnection) connection)::isStarted);
        assertFalse(stop.isDone());
        mayReturn.release(2);
        stop.get();
        assertEquals(List.of("second"), browse(session.createBrowser(queue)));
        connection.start();
        assertEquals("second", next(texts));
    }

    @Test
    void aCompletionListenerMayStopItsContextButNotCloseIt() throws Exception {
        try (JMSContext context = factory.createContext()) {
            context.createProducer().setAsync(new CompletionListener() {
                @Override
                public void onCompletion(Message message) {
                    context.stop();
                    assertThrows(IllegalStateRuntimeException.class, context::close);
                    note(message);
                }

                @Override
                public void onException(Message message, Exception error) {
                    texts.add(error.toString());
                }
            }).send(queue(), "sent");
            assertEquals("sent", next(texts));
        }
    }

    @Test
    void aListenerMayCloseItsConsumerAndItsMessageIsStillAcknowledged() throws Exception {
        Queue queue = queue();
        send(queue, "first", "second");
        Session listening = session(Session.AUTO_ACKNOWLEDGE);
        MessageConsumer consumer = listening.createConsumer(queue);
        consumer.setMessageListener(message -> {
            Errors.run(consumer::close);
            note(message);
        });
        assertEquals("first", next(texts));
        listening.close();
        assertEquals(List.of("second"), drain(session.createConsumer(queue)));
    }

    @Test
    void aMessageGoesToTheListenerThatWasSetBeforeItWasSent() throws Exception {
        Queue queue = queue();
        CompletableFuture<Void> taking = new CompletableFuture<>();
        CompletableFuture<Void> sent = new CompletableFuture<>();
        // The finder is asked as a take begins, and so can hold one up.
        factory.setOuterTransactions(transacted -> {
            if (Thread.currentThread().getName().startsWith("pgaq-listener")) {
                taking.complete(null);
                sent.join();
            }
            return null;
        });
        MessageConsumer consumer = session(Session.AUTO_ACKNOWLEDGE).createConsumer(queue);
        consumer.setMessageListener(message -> texts.add("the old listener has got it"));
        taking.get();
        consumer.setMessageListener(this::note);
        send(queue, "for the new listener");
        sent.complete(null);
        assertEquals("for the new listener", next(texts));
    }

    @Test
    void closingEndsABlockedReceive() throws Exception {
        Connection connection = connectUnpooled();
        MessageConsumer consumer = connection.createSession().createConsumer(queue());
        CompletableFuture<Message> received = CompletableFuture.supplyAsync(() -> Errors.get(consumer::receive));
        await("1", this::idleLocks);
        connection.close();
        assertNull(received.get());
        await("0", () -> sql("select count(*) from pg_stat_activity where application_name = ?", application));
    }

    @Test
    void aListenerOutlivesALostConnectionAndGetsItsMessageAgain() throws Exception {
        Queue queue = queue();
        Semaphore mayReturn = new Semaphore(0);
        connectUnpooled().createSession().createConsumer(queue).setMessageListener(message -> {
            note(message);
            mayReturn.acquireUninterruptibly();
        });
        send(queue, "held");
        assertEquals("held", next(texts));
        disconnect(application);
        mayReturn.release(3);
        assertTrue(Errors.isLoss(next(errors)));
        assertEquals("held", next(texts));
        send(queue, "later");
        assertEquals("later", next(texts));
    }

    @Test
    void halfATransactionIsNeverCommitted() throws Exception {
        Queue queue = queue();
        MessageConsumer consumer = session.createConsumer(queue);
        session = (PgaqSession) connectUnpooled().createSession(Session.SESSION_TRANSACTED);
        send(queue, "first half");
        disconnect(application);
        assertThrows(JMSException.class, () -> send(queue, "second half"));
        assertThrows(TransactionRolledBackException.class, () -> send(queue, "second half"));
        assertThrows(TransactionRolledBackException.class, session::commit);
        assertTrue(Errors.isLoss(next(errors)));

        send(queue, "whole");
        session.commit();
        assertEquals(List.of("whole"), drain(consumer));
    }

    @Test
    void aSessionReplacesAConnectionThatThePoolHasClosed() throws Exception {
        Queue queue = queue();
        send(queue, "a");
        PgaqSession transacted = session(Session.SESSION_TRANSACTED);
        MessageConsumer consumer = transacted.createConsumer(queue);
        receive(consumer);
        assertThrows(SQLException.class,
                () -> Sql.run(transacted.getDBConnection(), "select pg_terminate_backend(pg_backend_pid())"));
        assertThrows(JMSException.class, transacted::commit);
        assertEquals("a", text(consumer));
    }

    @Test
    void theRightToEnqueueOrToDequeueIsEnough() throws Exception {
        PgaqQueue in = queue("max_attempts => 2");
        PgaqQueue out = queue();
        sql("select pgaq.grant_queue(?, ?, 'dequeue'), pgaq.grant_queue(?, ?, 'enqueue')",
                in.getQueueName(), TestDatabase.GUEST, out.getQueueName(), TestDatabase.GUEST);
        factory = new PgaqConnectionFactory(TestDatabase.unpooled(application));
        try (JMSContext guest = factory.createContext(TestDatabase.GUEST, TestDatabase.PASSWORD)) {
            guest.createConsumer(in, "JMSPriority = 4").setMessageListener(message -> {
                guest.createProducer().send(out, message);
                throw new ArithmeticException();
            });
            // Another role's state is hidden, so the lock alone shows that the listener waits.
            await("1", () -> sql("select count(*) from pg_locks join pg_stat_activity using (pid) "
                    + "where application_name = ? and locktype = 'advisory'", application));
            send(in, "{ }");
            await("java.lang.ArithmeticException",
                    () -> sql("select last_error from pgaq.dead_letters(?)", in.getQueueName()));
        }
        assertEquals(List.of("{ }", "{ }"), drain(session.createConsumer(out)));
    }

    @Test
    void anAcknowledgementFailsIfItsMessagesWereLost() throws Exception {
        Queue queue = queue();
        send(queue, "a");
        MessageConsumer consumer = connectUnpooled().createSession(Session.CLIENT_ACKNOWLEDGE).createConsumer(queue);
        receive(consumer);
        disconnect(application);
        assertThrows(JMSException.class, consumer::receiveNoWait);
        assertThrows(TransactionRolledBackException.class, receive(consumer)::acknowledge);
        receive(consumer).acknowledge();
        assertEquals(List.of(), drain(session.createConsumer(queue)));
    }

    @Test
    void aListenerWaitsOutAStoppedQueue() throws Exception {
        PgaqQueue queue = queue();
        sql("select pgaq.stop_queue(?, enqueue => false)", queue.getQueueName());
        connectUnpooled().createSession().createConsumer(queue).setMessageListener(this::note);
        assertEquals("AQ004", next(errors).getErrorCode());
        send(queue, "patient");
        sql("select pgaq.start_queue(?)", queue.getQueueName());
        assertEquals("patient", next(texts));
    }

    @Test
    void anUnknownUserIsRefused() {
        factory = new PgaqConnectionFactory(TestDatabase.unpooled(application));
        assertThrows(JMSSecurityException.class, () -> factory.createConnection("nobody_at_all", "wrong"));
    }
}
