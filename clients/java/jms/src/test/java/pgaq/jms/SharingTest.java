package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.JMSContext;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageFormatException;
import jakarta.jms.Queue;
import jakarta.jms.TextMessage;
import java.math.BigDecimal;
import java.sql.CallableStatement;
import java.sql.SQLException;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.postgresql.ds.PGSimpleDataSource;

/** One queue for JMS, SQL, the Rust command, and programs written for Oracle. */
class SharingTest extends JmsCase {
    record Line(String item, BigDecimal price) {
    }

    record Order(long orderId, LocalDate due, List<Line> lines, String note) {
    }

    record Scan(String name, byte[] image, LocalDateTime madeAt, OffsetDateTime sentAt) {
    }

    private static String dequeue(String columns, Queue queue) throws Exception {
        return sql("select concat_ws('|', " + columns + ") from pgaq.dequeue(?) m", queue.getQueueName());
    }

    private Queue oracleQueue(String type) throws Exception {
        String name = newName().toUpperCase(Locale.ROOT);
        sql("call dbms_aqadm.create_queue_table(queue_table => ?, queue_payload_type => ?)", name + "_T", type);
        sql("call dbms_aqadm.create_queue(queue_name => ?, queue_table => ?)", name, name + "_T");
        sql("call dbms_aqadm.start_queue(?)", name);
        assertEquals(session.getQueue("SALES", name).getQueueName(), name.toLowerCase(Locale.ROOT));
        return session.createQueue("SALES." + name);
    }

    /** The block dequeues into {@code m}, runs the statements, and enqueues {@code m} again. */
    private static void inPlSql(Queue queue, String type, String statements) throws Exception {
        sql("""
                do $$
                declare
                  taking dbms_aq.dequeue_options_t;
                  giving dbms_aq.enqueue_options_t;
                  properties dbms_aq.message_properties_t;
                  m %2$s;
                  msgid bytea;
                  body text;
                  raw bytea;
                begin
                  call dbms_aq.dequeue('%1$s', taking, properties, m, msgid);
                  %3$s
                  call dbms_aq.enqueue('%1$s', giving, properties, m, msgid);
                end $$""".formatted(queue.getQueueName(), type, statements));
    }

    @Test
    void sqlReadsPlainly() throws Exception {
        Queue queue = queue();
        try (JMSContext context = factory.createContext()) {
            context.createProducer().setPriority(9).setJMSCorrelationID("c").setProperty("task", "receipt")
                    .setProperty("JMSXGroupID", "k").send(queue, "{\"order\":7}");
            context.createProducer().send(queue, "hello").send(queue, Map.of("n", 1L)).send(queue, new byte[] {1, 2});
        }
        assertEquals("7|receipt|-5|c|k",
                dequeue("payload -> 'order', headers ->> 'task', priority, correlation, key", queue));
        assertEquals("\"hello\"|0", dequeue("payload, priority", queue));
        assertEquals("{\"n\": 1}", dequeue("payload", queue));
        assertEquals("\\x0102", dequeue("decode(payload #>> '{}', 'base64')", queue));
    }

    @Test
    void sqlReadsJsonTextAsAComposite() throws Exception {
        Queue queue = queue();
        sql("create type drink_t as (name text)");
        send(queue, "{ \"name\" : \"tea\" }");
        assertEquals("tea", dequeue("(pgaq.payload_as(null::drink_t, m)).name", queue));
    }

    @Test
    void jmsReadsWhatSqlSends() throws Exception {
        PgaqQueue queue = queue();
        sql("""
                select pgaq.enqueue(?, '{"item": "tea", "price": 1.50}', priority => -100, correlation => 'c',
                  key => 'k', headers => '{"n": 1, "nested": {}, "JMSReplyTo": "answers"}')""", queue.getQueueName());
        Message message = receive(session.createConsumer(queue, "n = 1 AND JMSXGroupID = 'k' AND JMSPriority = 9"));
        assertEquals("{\"item\": \"tea\", \"price\": 1.50}", ((TextMessage) message).getText());
        assertEquals(new Line("tea", new BigDecimal("1.50")), message.getBody(Line.class));
        assertEquals(List.of(9, "c", new PgaqQueue("answers")),
                List.of(message.getJMSPriority(), message.getJMSCorrelationID(), message.getJMSReplyTo()));

        PgaqQueue raw = queue("payload_type => 'bytea'");
        sql("select pgaq.enqueue_bytes(?, '\\x00ff')", raw.getQueueName());
        assertArrayEquals(new byte[] {0, -1}, receive(session.createConsumer(raw)).getBody(byte[].class));
    }

    @Test
    void theCommandSendsAndReceives() throws Exception {
        PgaqQueue queue = queue();
        send(queue, "{ \"from\" : \"java\" }");
        assertTrue(TestDatabase.pgaq("", "receive", queue.getQueueName()).matches("(?s).*\\{\"from\": ?\"java\"}.*"));
        TestDatabase.pgaq("{\"from\": \"rust\"}", "send", queue.getQueueName());
        assertEquals(List.of("{\"from\": \"rust\"}"), drain(session.createConsumer(queue)));
    }

    @Test
    void aRingIsAQueueToo() throws Exception {
        Queue ring = new PgaqQueue(newName());
        sql("select pgaq.create_ring(?, 16 * 1024 * 1024)", ring.getQueueName());
        send(ring, "a", "{ }");
        sql("select pgaq.enqueue(?, '7', headers => '{\"JMS_pgaq_kind\": \"map\"}')", ring.getQueueName());
        send(ring, "after an unreadable one");
        MessageConsumer consumer = session.createConsumer(ring);
        assertEquals(List.of("a", "{ }", "after an unreadable one"),
                List.of(text(consumer), text(consumer), text(consumer)));
    }

    @Test
    void aMessageFromOracleKeepsItsId() throws Exception {
        Queue queue = oracleQueue("sys.aq$_jms_text_message");
        String id = "0A1B".repeat(8);
        sql("""
                select sys.import_messages(?, array[jsonb_populate_record(null::sys.exported_message,
                  jsonb_build_object('msg_id', decode(?, 'hex'), 'msg_state', 'READY', 'enq_time', now(),
                    'payload', jsonb_build_object('text_vc', 'old')))])""", queue.getQueueName(), id);
        Message own = session.createTextMessage("new");
        session.createProducer(queue).send(own);
        for (String wanted : List.of(own.getJMSMessageID(), "ID:" + id)) {
            MessageConsumer consumer = session.createConsumer(queue, "JMSMessageID = '" + wanted + "'");
            assertEquals(wanted, receive(consumer).getJMSMessageID());
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"sys.aq$_jms_text_message", "sys.aq$_jms_message"})
    void plSqlReadsAndWritesTextMessages(String queueType) throws Exception {
        Queue queue = oracleQueue(queueType);
        Message sent = session.createTextMessage("tea");
        sent.setIntProperty("cups", 2);
        sent.setStringProperty("draft", "yes");
        sent.setJMSType("order");
        sent.setJMSReplyTo(new PgaqQueue("answers"));
        session.createProducer(queue).send(sent);
        inPlSql(queue, "sys.aq$_jms_text_message", """
                call sys.get_text(m, body);
                call sys.set_text(m, concat_ws('|', body, sys.get_int_property(m, 'cups'), sys.get_type(m),
                  (sys.get_replyto(m)).address, 'ID:' || upper(encode(msgid, 'hex'))));
                call sys.clear_properties(m);
                call sys.set_long_property(m, 'cups', 3);""");

        Message received = receive(session.createConsumer(queue, "cups = 3 AND JMSType = 'order' AND draft IS NULL"));
        assertEquals("tea|2|order|ANSWERS|" + sent.getJMSMessageID(), received.getBody(String.class));
        assertEquals(3L, received.getObjectProperty("cups"));
        assertFalse(received.propertyExists("draft"));
        assertEquals(new PgaqQueue("answers"), received.getJMSReplyTo());
    }

    @Test
    void plSqlReadsAndWritesBytesAndMaps() throws Exception {
        Queue bytes = oracleQueue("sys.aq$_jms_bytes_message");
        Queue maps = oracleQueue("sys.aq$_jms_map_message");
        try (JMSContext context = factory.createContext()) {
            context.createProducer().send(bytes, new byte[] {1}).send(maps, Map.of("n", 1));
        }
        inPlSql(bytes, "sys.aq$_jms_bytes_message", "call sys.get_bytes(m, raw); call sys.set_bytes(m, raw || raw);");
        inPlSql(maps, "sys.aq$_jms_map_message",
                "call sys.set_double(m, 0, 'twice', sys.get_int(m, 0, 'n') * 2); call sys.flush(m, 0);");
        assertArrayEquals(new byte[] {1, 1}, receive(session.createConsumer(bytes)).getBody(byte[].class));
        assertEquals(Map.of("n", 1, "twice", 2.0), receive(session.createConsumer(maps)).getBody(Map.class));
        assertThrows(MessageFormatException.class, () -> send(maps, "no map"));
    }

    @Test
    void anObjectTypeIsARecord() throws Exception {
        sql("create type line_t as (item text, price numeric);"
                + "create type order_t as (order_id bigint, due date, lines line_t[], note text)");
        Queue queue = oracleQueue("ORDER_T");
        List<Line> lines = List.of(new Line("tea", new BigDecimal("19.90")));
        session.createProducer(queue).send(
                session.createRecordMessage(new Order(7, LocalDate.of(2030, 1, 31), lines, null)));
        inPlSql(queue, "order_t", "m.due := m.due + 1; m.note := (m.lines[1]).item;");
        assertEquals(new Order(7, LocalDate.of(2030, 2, 1), lines, "tea"),
                receive(session.createConsumer(queue)).getBody(Order.class));
        assertThrows(MessageFormatException.class, () -> send(queue, "{\"order_id\": \"seven\"}"));
    }

    @Test
    void aRecordsBytesAndTimesAreTheDatabases() throws Exception {
        sql("create type scan_t as (name text, image bytea, made_at timestamp, sent_at timestamptz)");
        Queue queue = queue("payload_type => 'scan_t'");
        Scan scan = new Scan("a", new byte[] {0, -1}, LocalDateTime.of(2030, 1, 2, 3, 4),
                OffsetDateTime.parse("2030-01-02T03:04:05.678Z"));
        session.createProducer(queue).send(session.createRecordMessage(scan));
        assertEquals("\\x00ff", sql("select (pgaq.payload_as(null::scan_t, m)).image from pgaq.browse(?) m",
                queue.getQueueName()));
        Scan received = receive(session.createConsumer(queue)).getBody(Scan.class);
        assertArrayEquals(scan.image(), received.image());
        assertEquals(List.of(scan.madeAt(), scan.sentAt()), List.of(received.madeAt(), received.sentAt()));
    }

    @Test
    void plainJdbcCallsAProcedureAndSeesOraclesNumberAsTheSqlState() throws Exception {
        PGSimpleDataSource source = TestDatabase.unpooled("plain");
        source.setEscapeSyntaxCallMode("callIfNoReturn");
        try (java.sql.Connection jdbc = source.getConnection();
                CallableStatement call = jdbc.prepareCall("{call dbms_aqadm.start_queue(?)}")) {
            call.setString(1, "MISSING_Q");
            SQLException error = assertThrows(SQLException.class, call::execute);
            assertEquals(List.of("24010", 0), List.of(error.getSQLState(), error.getErrorCode()));
        }
    }
}
