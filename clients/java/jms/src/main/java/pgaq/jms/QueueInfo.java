package pgaq.jms;

import java.sql.Connection;
import java.sql.SQLException;

/** What the provider must know of a pgaq queue. */
record QueueInfo(String name, Format format, boolean isTopic, boolean refusesUnrouted, boolean isGrouped,
        boolean isRing, MessageIds ids) {
    /** The queue of this name, or else the one that it stands for as an Oracle name; or null. */
    static QueueInfo find(Connection jdbc, String name) throws SQLException {
        return Sql.first(jdbc, """
                select name, payload_type, multiple_consumers, multiple_consumers and not discard_unrouted, grouped,
                  kind = 'ring', %s
                from pgaq.queues where name in (?, ?) order by name = ? desc""".formatted(MessageIds.COLUMNS),
                row -> new QueueInfo(row.getString(1), Format.of(row.getString(2)),
                        row.getBoolean(3), row.getBoolean(4), row.getBoolean(5), row.getBoolean(6),
                        new MessageIds(row.getLong(7), row.getLong(8))),
                name, OracleNames.alternativeTo(name), name);
    }
}
