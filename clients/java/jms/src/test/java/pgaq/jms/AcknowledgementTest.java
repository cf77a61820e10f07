package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageFormatRuntimeException;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import java.io.Serializable;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.ds.PGSimpleDataSource;

/** When a message is done with, and what becomes of one that is not. */
class AcknowledgementTest extends JmsCase {
    @Test
    void aClientAcknowledgesAllThatItsSessionHasReceived() throws Exception {
        Queue queue = queue();
        Queue replies = queue();
        send(queue, "a", "b", "c");
        Session client = session(Session.CLIENT_ACKNOWLEDGE);
        MessageConsumer consumer = client.createConsumer(queue);
        assertEquals("a", text(consumer));
        client.createProducer(replies).send(client.createTextMessage("sent at once"));
        client.recover();
        assertEquals(List.of("sent at once"), drain(session.createConsumer(replies)));

        Message first = receive(consumer);
        assertEquals(List.of("a", true), List.of(first.getBody(String.class), first.getJMSRedelivered()));
        assertEquals("b", text(consumer));
        first.acknowledge();
        assertEquals("c", text(consumer));
        client.close();
        assertEquals(List.of("c"), drain(session.createConsumer(queue)));
    }

    @ParameterizedTest
    @ValueSource(ints = {Session.AUTO_ACKNOWLEDGE, Session.DUPS_OK_ACKNOWLEDGE, Session.SESSION_TRANSACTED})
    void aListenerThatKeepsFailingMakesADeadLetterWithTheReason(int mode) throws Exception {
        PgaqQueue queue = queue("max_attempts => 3");
        List<Integer> counts = new CopyOnWriteArrayList<>();
        session(mode).createConsumer(queue).setMessageListener(message -> {
            counts.add(Errors.get(() -> message.getIntProperty("JMSXDeliveryCount")));
            throw new ArithmeticException("no such order");
        });
        send(queue, "poison");
        await("java.lang.ArithmeticException: no such order",
                () -> sql("select last_error from pgaq.dead_letters(?)", queue.getQueueName()));
        assertEquals(List.of(1, 2, 3), counts);
    }

    /** Throws a checked exception that nothing declares, as Kotlin does. */
    @SuppressWarnings("unchecked")
    private static <E extends Exception> void throwUndeclared(Exception e) throws E {
        throw (E) e;
    }

    @Test
    void aListenersCheckedExceptionIsAFailedAttemptToo() throws Exception {
        PgaqQueue queue = queue("max_attempts => 1");
        send(queue, "jms", "sql", "fine");
        Map<String, Exception> failures = Map.of("jms", new JMSException("no"), "sql", new SQLException("no"));
        CompletableFuture<String> handled = new CompletableFuture<>();
        session(Session.AUTO_ACKNOWLEDGE).createConsumer(queue).setMessageListener(message -> {
            String text = Errors.get(() -> message.getBody(String.class));
            if (failures.containsKey(text)) {
                throwUndeclared(failures.get(text));
            }
            handled.complete(text);
        });
        assertEquals("fine", handled.get());
        assertEquals("2", sql("select count(*) from pgaq.dead_letters(?)", queue.getQueueName()));
    }

    /** It stands for a message that is too large for the heap. */
    record Huge() implements Serializable {
        private Object readResolve() {
            throw new StackOverflowError();
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {Session.AUTO_ACKNOWLEDGE, Session.CLIENT_ACKNOWLEDGE})
    void anErrorInAReceiveAcknowledgesNothing(int mode) throws Exception {
        PgaqQueue queue = queue("max_attempts => 1");
        factory.setAllowedClasses(Huge.class.getName());
        send(queue, "before");
        session.createProducer(queue).send(session.createObjectMessage(new Huge()));
        send(queue, "after");
        MessageConsumer consumer = session(mode).createConsumer(queue);
        assertEquals("before", text(consumer));
        assertThrows(StackOverflowError.class, consumer::receiveNoWait);
        receive(consumer).acknowledge();
        assertEquals("1", sql("select count(*) from pgaq.dead_letters(?)", queue.getQueueName()));
    }

    @Test
    void aListenerOutlivesAnErrorInItsReceive() throws Exception {
        PgaqQueue queue = queue("max_attempts => 1");
        factory.setAllowedClasses(Huge.class.getName());
        session.createProducer(queue).send(session.createObjectMessage(new Huge()));
        send(queue, "after");
        CompletableFuture<Message> handled = new CompletableFuture<>();
        session(Session.AUTO_ACKNOWLEDGE).createConsumer(queue).setMessageListener(handled::complete);
        assertEquals("after", handled.get().getBody(String.class));
        assertEquals("1", sql("select count(*) from pgaq.dead_letters(?)", queue.getQueueName()));
    }

    @Test
    void theHandlersWritesCommitWithTheMessage() throws Exception {
        Queue queue = queue();
        sql("create table receipts (text text unique deferrable initially deferred)");
        send(queue, "a");
        PgaqSession transacted = session(Session.SESSION_TRANSACTED);
        MessageConsumer consumer = transacted.createConsumer(queue);

        Sql.run(transacted.getDBConnection(), "insert into receipts values (?)", text(consumer));
        transacted.rollback();

        Sql.run(transacted.getDBConnection(), "insert into receipts values ('a'), (?)", text(consumer));
        assertThrows(TransactionRolledBackException.class, transacted::commit);

        // The handler swallows an error, after which PostgreSQL would take a commit for a rollback.
        receive(consumer);
        assertThrows(SQLException.class, () -> Sql.run(transacted.getDBConnection(), "select 1 / 0"));
        assertThrows(TransactionRolledBackException.class, transacted::commit);
        assertEquals("0", sql("select count(*) from receipts"));

        Message fourth = receive(consumer);
        assertEquals(4, fourth.getIntProperty("JMSXDeliveryCount"));
        try (java.sql.Connection jdbc = PgaqSession.of(fourth).getDBConnection()) {
            assertThrows(SQLException.class, () -> jdbc.setAutoCommit(true));
            Sql.run(jdbc, "insert into receipts values ('a')");
        }
        transacted.commit();
        assertEquals("1", sql("select count(*) from receipts"));
        assertNull(consumer.receiveNoWait());
    }

    @Test
    void aTransactionDoesNotReceiveWhatItHasSent() throws Exception {
        Queue queue = queue();
        session = session(Session.SESSION_TRANSACTED);
        send(queue, "a", "b");
        MessageConsumer consumer = session.createConsumer(queue);
        assertEquals(List.of(), drain(consumer));
        session.commit();
        assertEquals(List.of("a", "b"), drain(consumer));
    }

    @Test
    void aLargeTransactionRollsBackInOrder() throws Exception {
        PgaqQueue queue = queue();
        sql("select pgaq.enqueue(?, to_jsonb(n)) from generate_series(1, 300) n", queue.getQueueName());
        Session transacted = session(Session.SESSION_TRANSACTED);
        MessageConsumer consumer = transacted.createConsumer(queue);
        List<String> all = drain(consumer);
        assertEquals(300, all.size());
        transacted.rollback();
        assertEquals(all, drain(consumer));
    }

    @Test
    void aGroupIsWorkedOnByOneSessionAtATime() throws Exception {
        Queue queue = queue();
        try (JMSContext context = factory.createContext()) {
            context.createProducer().setProperty("JMSXGroupID", "a").send(queue, "a1").send(queue, "a2")
                    .send(queue, "a3").setProperty("JMSXGroupID", "b").send(queue, "b1");
        }
        Session transacted = session(Session.SESSION_TRANSACTED);
        MessageConsumer holder = transacted.createConsumer(queue);
        MessageConsumer other = session.createConsumer(queue);
        assertEquals("a", receive(holder).getStringProperty("JMSXGroupID"));
        assertEquals(List.of("b1"), drain(other));
        assertEquals("a2", holder.receiveNoWait().getBody(String.class));
        transacted.rollback();
        assertEquals(List.of("a1", "a2", "a3"), drain(other));
    }

    @ParameterizedTest
    @ValueSource(ints = {Session.AUTO_ACKNOWLEDGE, Session.CLIENT_ACKNOWLEDGE, Session.SESSION_TRANSACTED})
    void anUnreadableMessageFailsAloneAndHoldsNothingUp(int mode) throws Exception {
        PgaqQueue queue = queue("max_attempts => 1");
        send(queue, "before");
        sql("select pgaq.enqueue(?, '7', headers => '{\"JMS_pgaq_kind\": \"map\"}') from generate_series(1, 3)",
                queue.getQueueName());
        send(queue, "after");
        PgaqSession reader = session(mode);
        assertEquals(List.of("before", "after"), drain(reader.createConsumer(queue)));
        reader.database().commit();
        assertEquals("3 3", sql("select count(*) || ' ' || count(*) filter (where last_error like 'JMS cannot read%') "
                + "from pgaq.dead_letters(?)", queue.getQueueName()));
    }

    @Test
    void aReceiveReturnsThoughNothingInTheQueueCanBeRead() throws Exception {
        PgaqQueue queue = queue("max_attempts => 1");
        sql("select pgaq.enqueue(?, '7', headers => '{\"JMS_pgaq_kind\": \"map\"}') from generate_series(1, 50)",
                queue.getQueueName());
        send(queue, "readable");
        MessageConsumer consumer = session.createConsumer(queue);
        assertNull(consumer.receiveNoWait());
        assertEquals("readable", text(consumer));
        assertEquals("50", sql("select count(*) from pgaq.dead_letters(?)", queue.getQueueName()));
    }

    @Test
    void aBodyOfTheWrongTypeStaysInTheQueue() throws Exception {
        Queue queue = queue();
        send(queue, "text");
        try (JMSContext context = factory.createContext()) {
            JMSConsumer consumer = context.createConsumer(queue);
            assertThrows(MessageFormatRuntimeException.class, () -> consumer.receiveBody(Map.class, PATIENCE));
            assertThrows(NullPointerException.class, () -> consumer.receiveBody(null, PATIENCE));
            assertEquals("text", consumer.receiveBody(String.class, PATIENCE));
        }
    }

    private Connection connectAtRepeatableRead() throws JMSException {
        PGSimpleDataSource source = TestDatabase.unpooled("repeatable");
        source.setOptions("-c default_transaction_isolation=repeatable\\ read");
        factory = new PgaqConnectionFactory(source);
        return connect(null);
    }

    @Test
    void competingConsumersGetEachMessageOnceAtRepeatableRead() throws Exception {
        PgaqQueue queue = queue();
        Connection connection = connectAtRepeatableRead();
        List<String> texts = new CopyOnWriteArrayList<>();
        for (int i = 0; i < 3; i++) {
            Session transacted = connection.createSession(Session.SESSION_TRANSACTED);
            transacted.createConsumer(queue).setMessageListener(message -> Errors.run(() -> {
                transacted.commit();
                texts.add(message.getBody(String.class));
            }));
        }
        sql("select pgaq.enqueue(?, to_jsonb(n)) from generate_series(1, 150) n", queue.getQueueName());
        await(150, () -> Set.copyOf(texts).size());
        connection.close();
        assertEquals(150, texts.size());
    }

    @Test
    void aClientThatHoldsAMessageSeesNewOnesAtRepeatableRead() throws Exception {
        Queue queue = queue();
        Session client = connectAtRepeatableRead().createSession(Session.CLIENT_ACKNOWLEDGE);
        MessageConsumer consumer = client.createConsumer(queue);
        for (String text : List.of("held", "newer")) {
            send(queue, text);
            assertEquals(List.of(text), drain(consumer));
        }
    }
}
