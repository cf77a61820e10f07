package pgaq.jms;

import com.fasterxml.jackson.databind.JsonNode;
import jakarta.jms.Destination;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import java.io.IOException;
import java.sql.ResultSet;
import java.sql.SQLException;

/** A message as the database gives it. A time is in milliseconds since 1970, or 0 if there is none. */
record Row(long id, Format.Body body, String headers, int attempt, int priority, String correlation, String key,
        long enqueuedAt, long readyAt, long expiresAt, boolean isCopy) {

    static final String COLUMNS = "id, payload, bytes, headers, attempt, priority, correlation, key, "
            + "enqueued_at, ready_at, expires_at, original_id";
    static final int HIGHEST_PRIORITY = 9;

    static Row read(ResultSet row) throws SQLException {
        return new Row(row.getLong("id"), new Format.Body(row.getString("payload"), row.getBytes("bytes")),
                row.getString("headers"), row.getInt("attempt"), row.getInt("priority"), row.getString("correlation"),
                row.getString("key"), millis(row, "enqueued_at"), millis(row, "ready_at"), millis(row, "expires_at"),
                row.getObject("original_id") != null);
    }

    private static long millis(ResultSet row, String column) throws SQLException {
        java.sql.Timestamp time = row.getTimestamp(column);
        return time == null ? 0 : time.getTime();
    }

    /** pgaq takes a smaller number first, and JMS a larger. The two defaults, 0 and 4, are made to meet. */
    static long otherPriority(long priority) {
        return Message.DEFAULT_PRIORITY - priority;
    }

    PgaqMessage toMessage(QueueInfo queue, Destination from, PgaqSession session) throws MessageFormatException {
        PgaqMessage message;
        try {
            JsonNode parsed = Json.read(headers);
            message = queue.format().unpack(body, parsed);
            Headers.apply(parsed, this, message);
            message.setJMSMessageID(queue.ids().of(id, isCopy, parsed));
        } catch (IOException | RuntimeException | OutOfMemoryError e) {
            throw Errors.because(e, new MessageFormatException("JMS cannot read message " + id + ": " + e));
        }
        message.setJMSDestination(from);
        message.setJMSCorrelationID(correlation);
        message.setJMSPriority((int) Math.max(0, Math.min(HIGHEST_PRIORITY, otherPriority(priority))));
        message.setJMSRedelivered(attempt > 1);
        message.properties().put(Headers.DELIVERY_COUNT, attempt);
        if (key != null) {
            message.properties().putIfAbsent(Headers.GROUP, key);
        }
        if (message instanceof PgaqObjectMessage object) {
            object.restrictTo(session.connection().settings().allowedClasses());
        }
        message.receivedBy(session);
        return message;
    }
}
