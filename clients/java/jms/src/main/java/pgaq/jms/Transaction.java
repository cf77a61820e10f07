package pgaq.jms;

import jakarta.jms.MessageFormatException;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.postgresql.core.BaseConnection;
import org.postgresql.core.TransactionState;

/** What a session has sent and received in the current transaction of one JDBC connection. */
final class Transaction {
    /** A take gives up after this many, so that a timeout or a close need not wait for a queue full of them. */
    static final int MAX_UNREADABLE = 20;

    private static final String READ_COMMITTED = "set transaction isolation level read committed;";
    private static final String SAVEPOINT = "savepoint pgaq_take;";
    private static final String RELEASE = "release pgaq_take;";
    private static final String UNDO = "rollback to pgaq_take;" + RELEASE;

    /** Reads a row, or says that it cannot. */
    interface Reader {
        PgaqMessage read(Row row) throws MessageFormatException;
    }

    private final Connection jdbc;
    private final BaseConnection driver;
    private final Map<Source, List<Long>> received = new IdentityHashMap<>();
    /** By queue. The database would give them to their own sender before the commit, which JMS forbids. */
    private final Map<String, List<Long>> sent = new HashMap<>();
    /** Whether the application has the connection too, and so may have savepoints of its own. */
    private boolean shared;
    private boolean savepointIsOpen;
    /** What goes before a take that begins the transaction. */
    private String opening = "";

    Transaction(Connection jdbc) throws SQLException {
        this.jdbc = jdbc;
        this.driver = Sql.driver(jdbc);
    }

    Connection jdbc() {
        return jdbc;
    }

    void share() {
        shared = true;
    }

    boolean isShared() {
        return shared;
    }

    /** With a snapshot that lasts, a session that holds a message would see no newer one. */
    void ignoreDefaultIsolation() {
        opening = READ_COMMITTED;
    }

    /** The driver sends BEGIN only with the first statement. */
    boolean hasBegun() {
        return driver.getTransactionState() != TransactionState.IDLE;
    }

    /** PostgreSQL answers the COMMIT of such a transaction by rolling back, with no error. */
    boolean hasFailed() {
        return driver.getTransactionState() == TransactionState.FAILED;
    }

    /** Runs a query, and leaves no transaction open if none was. */
    <T> T read(Sql.Call<T> call) throws SQLException {
        boolean first = !hasBegun();
        try {
            return call.on(jdbc);
        } finally {
            if (first) {
                endUnused();
            }
        }
    }

    Long send(Envelope envelope) throws SQLException {
        forgetIfEnded();
        Long id = envelope.enqueue(jdbc);
        if (id != null) {
            sent.computeIfAbsent(envelope.queue().name(), name -> new ArrayList<>()).add(id);
        }
        return id;
    }

    /** Takes the first message that can be read, or gives null. Each one before it has failed an attempt. */
    PgaqMessage take(Source source, Reader reader) throws SQLException {
        if (hasFailed()) {
            throw new SQLException("a statement of the transaction has failed, so roll it back", "25P02");
        }
        forgetIfEnded();
        List<Long> passOver = new ArrayList<>(sent.getOrDefault(source.queue().name(), List.of()));
        for (int unreadable = 0; unreadable < MAX_UNREADABLE; unreadable++) {
            boolean first = !hasBegun();
            Row row = null;
            try {
                row = dequeue(source, first, passOver);
                PgaqMessage message = row == null ? null : reader.read(row);
                keep(source, first, row);
                return message;
            } catch (MessageFormatException e) {
                Errors.LOG.log(Level.WARNING, "queue " + source.queue().name() + ": " + e.getMessage());
                undo(first);
                List<Long> failed = List.of(row.id());
                read(same -> source.recordFailure(same, failed, e.getMessage()));
                passOver.addAll(failed);
            } catch (RuntimeException | Error e) {
                // Such as a full heap. The next commit would acknowledge a message that nobody has seen.
                undo(first);
                throw e;
            }
        }
        return null;
    }

    /** A savepoint lets a take be undone alone. The transaction's first statement needs none. */
    private Row dequeue(Source source, boolean first, List<Long> passOver) throws SQLException {
        while (true) {
            String prefix = first ? opening : (savepointIsOpen && !shared ? RELEASE : "") + SAVEPOINT;
            savepointIsOpen = !first;
            try {
                return source.dequeue(jdbc, prefix, passOver);
            } catch (SQLException e) {
                if (Sql.isLost(e)) {
                    throw e;
                }
                undo(first);
                if (!first || !Sql.isConflict(e)) {
                    throw e;
                }
            }
        }
    }

    private void keep(Source source, boolean first, Row row) throws SQLException {
        if (row != null) {
            received.computeIfAbsent(source, key -> new ArrayList<>()).add(row.id());
        } else if (first) {
            endUnused();
        }
        // Otherwise the next take releases it, which saves a round trip.
        if (savepointIsOpen && shared) {
            savepointIsOpen = false;
            Sql.run(jdbc, RELEASE);
        }
    }

    private void undo(boolean first) throws SQLException {
        savepointIsOpen = false;
        if (!first) {
            Sql.run(jdbc, UNDO);
        } else if (hasBegun()) {
            driver.rollback();
        }
    }

    /**
     * Ends a database transaction in which nobody has done anything, so that a consumer waits with none open. Whoever
     * manages the connection does not notice. It commits, since an empty dequeue may have stored failures.
     */
    private void endUnused() throws SQLException {
        try {
            if (hasBegun() && !driver.isClosed()) {
                driver.commit();
            }
        } catch (SQLException e) {
            if (!Sql.isConflict(e)) {
                throw e;
            }
        }
    }

    private void forgetIfEnded() {
        if (!hasBegun()) {
            forget();
        }
    }

    /** Call it when the transaction has ended. It gives the ids that were received. */
    Map<Source, List<Long>> forget() {
        Map<Source, List<Long>> ids = received.isEmpty() ? Map.of() : new IdentityHashMap<>(received);
        received.clear();
        sent.clear();
        savepointIsOpen = false;
        return ids;
    }
}
