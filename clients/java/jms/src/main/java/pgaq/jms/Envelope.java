package pgaq.jms;

import com.fasterxml.jackson.databind.node.ObjectNode;
import jakarta.jms.JMSException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/** A message as the database takes it. Durations are in milliseconds. */
record Envelope(QueueInfo queue, Format.Body body, String headers, int priority, Long delay, Long expiration,
        String correlation, String key, String[] recipients) {

    private static final String PROPERTIES = """
            priority => ?, delay => ?::bigint * interval '1 ms', expiration => ?::bigint * interval '1 ms', \
            correlation => ?::text, headers => ?::jsonb, recipients => ?::text[], key => ?::text""";
    private static final String MESSAGE = "pgaq.make_message(?::jsonb, ?::bytea, " + PROPERTIES + ")";
    /** Only this has the engine's fast path. */
    private static final String ENQUEUE_PLAIN = """
            select pgaq.enqueue(?, ?::jsonb, ?, correlation => ?::text, headers => ?::jsonb)""";
    private static final String ENQUEUE = "select pgaq.enqueue_messages(?, array[" + MESSAGE + "])";
    private static final String PUBLISH = "select pgaq.enqueue_or_discard(?, " + MESSAGE + ")";
    /** pgaq's longest duration. Programs pass Long.MAX_VALUE to mean "for ever". */
    private static final long THOUSAND_YEARS = Duration.ofDays(360_000).toMillis();

    /** The message has been given its times and priority already. */
    static Envelope of(PgaqMessage message, QueueInfo queue, List<String> recipients, String sender)
            throws JMSException {
        ObjectNode headers = Headers.of(message);
        if (queue.isTopic()) {
            headers.put(Headers.SENDER, sender);
        }
        Format.Body body = queue.format().pack(message, headers);
        Json.requireUnicode(body.payload());

        // JMS counts the time to live from the send, and pgaq from the end of the delay.
        long delay = message.getJMSDeliveryTime() - message.getJMSTimestamp();
        long expiration = Math.max(0, message.getJMSExpiration() - message.getJMSDeliveryTime());
        boolean expires = message.getJMSExpiration() != 0 && expiration < THOUSAND_YEARS;
        return new Envelope(queue, body, Json.requireUnicode(headers.toString()),
                (int) Row.otherPriority(message.getJMSPriority()), delay == 0 ? null : delay,
                expires ? expiration : null, Json.requireUnicode(message.getJMSCorrelationID()),
                message.getStringProperty(Headers.GROUP),
                recipients.isEmpty() ? null : recipients.toArray(String[]::new));
    }

    /** Gives the message's id, or null if a topic had no subscriber for it. */
    Long enqueue(Connection jdbc) throws SQLException {
        Sql.RowReader<Long> id = row -> row.getObject(1, Long.class);
        if (!queue.isTopic() && body.bytes() == null && delay == null && expiration == null && key == null
                && recipients == null) {
            return Sql.first(jdbc, ENQUEUE_PLAIN, id, queue.name(), body.payload(), priority, correlation, headers);
        }
        return Sql.first(jdbc, queue.refusesUnrouted() ? PUBLISH : ENQUEUE, id, queue.name(),
                body.payload(), body.bytes(), priority, delay, expiration, correlation, headers, recipients, key);
    }
}
