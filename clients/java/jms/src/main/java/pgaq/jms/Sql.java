package pgaq.jms;

import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.postgresql.core.BaseConnection;

/** Running a statement, and telling what an error means. */
final class Sql {
    /** Beside class 08: a shutdown, a session's timeouts, and a server that has become a standby. */
    private static final Set<String> LOST = Set.of("57P01", "57P02", "57P03", "57P05", "25P03", "25P04", "25006");

    private Sql() {
    }

    interface Call<T> {
        T on(Connection jdbc) throws SQLException;
    }

    interface RowReader<T> {
        T read(ResultSet row) throws SQLException;
    }

    static <T> List<T> list(Connection jdbc, String sql, RowReader<T> reader, Object... parameters)
            throws SQLException {
        try (PreparedStatement statement = jdbc.prepareStatement(sql)) {
            for (int i = 0; i < parameters.length; i++) {
                statement.setObject(i + 1, parameters[i]);
            }
            List<T> rows = new ArrayList<>();
            // Of several statements, the first that has rows counts.
            boolean hasRows = statement.execute();
            while (!hasRows && statement.getUpdateCount() != -1) {
                hasRows = statement.getMoreResults();
            }
            if (hasRows) {
                try (ResultSet result = statement.getResultSet()) {
                    while (result.next()) {
                        rows.add(reader.read(result));
                    }
                }
            }
            return rows;
        }
    }

    /** The first row, or null if there is none. */
    static <T> T first(Connection jdbc, String sql, RowReader<T> reader, Object... parameters) throws SQLException {
        List<T> rows = list(jdbc, sql, reader, parameters);
        return rows.isEmpty() ? null : rows.get(0);
    }

    static boolean test(Connection jdbc, String sql, Object... parameters) throws SQLException {
        return Boolean.TRUE.equals(first(jdbc, sql, row -> row.getBoolean(1), parameters));
    }

    static Void run(Connection jdbc, String sql, Object... parameters) throws SQLException {
        return first(jdbc, sql, row -> null, parameters);
    }

    /** Runs a call under autocommit, again and again while it only loses races with other transactions. */
    static <T> T retrying(Connection jdbc, Call<T> call) throws SQLException {
        while (true) {
            try {
                return call.on(jdbc);
            } catch (SQLException e) {
                if (!isConflict(e)) {
                    throw e;
                }
            }
        }
    }

    /** The driver's own connection, from inside whatever a pool has wrapped it in. */
    static BaseConnection driver(Connection jdbc) throws SQLException {
        return jdbc.unwrap(BaseConnection.class);
    }

    static String state(SQLException e) {
        return Objects.requireNonNullElse(e.getSQLState(), "");
    }

    static boolean isConflict(SQLException e) {
        return "40001".equals(e.getSQLState()) || "40P01".equals(e.getSQLState());
    }

    static boolean isLost(SQLException e) {
        return state(e).startsWith("08") || LOST.contains(state(e));
    }

    /** Whether the server refused to send text that is not Unicode. */
    static boolean isIllegible(SQLException e) {
        return "22021".equals(e.getSQLState()) || "22P05".equals(e.getSQLState());
    }

    static void closeQuietly(Connection jdbc) {
        if (jdbc == null) {
            return;
        }
        try {
            jdbc.close();
        } catch (SQLException e) {
            Errors.LOG.log(Level.DEBUG, "could not close a connection", e);
        }
    }

    /** Closes a connection so that no pool lends it out again. */
    static void discard(Connection jdbc) {
        if (jdbc == null) {
            return;
        }
        try {
            jdbc.abort(Runnable::run);
        } catch (SQLException e) {
            Errors.LOG.log(Level.DEBUG, "could not abort a connection", e);
        }
        closeQuietly(jdbc);
    }
}
