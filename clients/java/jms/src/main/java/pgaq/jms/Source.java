package pgaq.jms;

import jakarta.jms.Destination;
import jakarta.jms.InvalidSelectorException;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;

/**
 * Where a consumer's or a browser's messages come from.
 *
 * @param consumer the subscriber's name, on a topic
 * @param correlation a LIKE pattern, or null
 * @param condition SQL that the provider has written, or null
 */
record Source(QueueInfo queue, Destination destination, String consumer, String correlation, String condition) {
    private static final String DEQUEUE = "select " + Row.COLUMNS
            + " from pgaq.dequeue(?, consumer => ?::text, correlation => ?::text, condition => ?::text)";
    private static final String BROWSE = "select " + Row.COLUMNS + """
             from pgaq.browse(?, ?, correlation => ?::text, condition => ?::text, \
            after => ?::bigint, after_priority => ?::int)""";

    static Source of(QueueInfo queue, Destination destination, String consumer, Selector selector)
            throws InvalidSelectorException {
        String correlation = selector.correlationPattern();
        return new Source(queue, destination, consumer, correlation,
                correlation == null ? selector.condition(queue) : null);
    }

    /** Takes one message, or gives null. The statements in {@code prefix} share its round trip. */
    Row dequeue(Connection jdbc, String prefix, List<Long> passOver) throws SQLException {
        String wanted = condition;
        // A ring takes no condition. So it gives a transaction its own sends, and a failed message until it is dead.
        if (!passOver.isEmpty() && !queue.isRing()) {
            wanted = "id <> all(array" + passOver + ")" + (condition == null ? "" : " and " + condition);
        }
        return Sql.first(jdbc, prefix + DEQUEUE, Row::read, queue.name(), consumer, correlation, wanted);
    }

    List<Row> browse(Connection jdbc, int count, Row after) throws SQLException {
        return Sql.list(jdbc, BROWSE, Row::read, queue.name(), count, correlation, condition,
                after == null ? null : after.id(), after == null ? null : after.priority());
    }

    /** How long until a delay, a pause or the like ends. Zero if the database sees no such end. */
    Duration timeUntilNext(Connection jdbc) throws SQLException {
        return Sql.first(jdbc, "select ceil(extract(epoch from pgaq.time_until_next(?, ?::text)) * 1000)::bigint",
                row -> Duration.ofMillis(row.getLong(1)), queue.name(), consumer);
    }

    /** The rollback has counted the attempt. This keeps the reason, and starts the retry delay. */
    Void recordFailure(Connection jdbc, List<Long> ids, String reason) throws SQLException {
        return Sql.run(jdbc, "select pgaq.record_failure(?, id, ?, ?::text) from unnest(?::bigint[]) id",
                queue.name(), Json.withoutNul(reason), consumer, ids.toArray(Long[]::new));
    }
}
