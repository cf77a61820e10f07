package pgaq.jms;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.postgresql.PGNotification;

/** The queues that one database session listens to. */
final class Channels {
    /** Null for a queue that cannot be listened to, which its consumer then finds out for itself. */
    private final Map<String, String> channelOfQueue = new HashMap<>();
    private final Set<String> idleQueues = new HashSet<>();

    /** Has producers notify just the queues that somebody has waited on for a while. */
    void follow(Connection jdbc, Set<Lull> lulls) throws SQLException {
        Set<String> used = lulls.stream().map(Lull::queue).collect(Collectors.toSet());
        Set<String> waiting = lulls.stream().filter(Lull::isLong).map(Lull::queue).collect(Collectors.toSet());
        for (String queue : List.copyOf(channelOfQueue.keySet())) {
            if (!waiting.contains(queue) && idleQueues.remove(queue)) {
                unlessRefused(jdbc, "select pgaq.set_idle(?, false)", queue);
            }
            if (!used.contains(queue)) {
                listen(jdbc, "unlisten", channelOfQueue.remove(queue));
            }
        }
        for (String queue : waiting) {
            if (!channelOfQueue.containsKey(queue)) {
                channelOfQueue.put(queue, unlessRefused(jdbc, "select pgaq.channel(?)", queue));
                listen(jdbc, "listen", channelOfQueue.get(queue));
            }
            if (idleQueues.add(queue)) {
                unlessRefused(jdbc, "select pgaq.set_idle(?, true)", queue);
                // A message may have come just before, with no notification.
                lulls.stream().filter(lull -> lull.queue().equals(queue)).forEach(Lull::wake);
            }
        }
    }

    void wake(PGNotification notification, Set<Lull> lulls) {
        lulls.stream().filter(lull -> notification.getName().equals(channelOfQueue.get(lull.queue())))
                .forEach(Lull::wake);
    }

    private static void listen(Connection jdbc, String command, String channel) throws SQLException {
        if (channel != null) {
            Sql.run(jdbc, command + " " + Sql.driver(jdbc).escapeIdentifier(channel));
        }
    }

    private static String unlessRefused(Connection jdbc, String sql, String queue) throws SQLException {
        try {
            return Sql.first(jdbc, sql, row -> row.getString(1), queue);
        } catch (SQLException e) {
            if (Sql.isLost(e)) {
                throw e;
            }
            return null;
        }
    }
}
