package pgaq.jms;

import jakarta.jms.JMSException;
import jakarta.jms.TransactionRolledBackException;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;

/**
 * A session's JDBC connections, which it opens when it first needs them, and again after they are lost.
 *
 * <p>In every mode a received message is held by an open transaction, and to acknowledge it is to commit.
 */
final class SessionDatabase {
    private final ConnectionSource connections;
    private final OuterTransaction.Finder outerTransactions;
    private final boolean transacted;
    private final Consumer<JMSException> onLoss;
    /** By the driver's connection. There are several if one has been suspended. */
    private final Map<Connection, Transaction> joined = new ConcurrentHashMap<>();
    private Transaction own;
    /** For what a session that is not transacted sends while it holds a message. */
    private Connection spare;
    /** Work was lost with a connection. What follows must not commit as if it were the whole. */
    private boolean workWasLost;
    private boolean closed;

    SessionDatabase(ConnectionSource connections, OuterTransaction.Finder outerTransactions, boolean transacted,
            Consumer<JMSException> onLoss) {
        this.connections = connections;
        this.outerTransactions = outerTransactions;
        this.transacted = transacted;
        this.onLoss = onLoss;
    }

    private interface Work<T> {
        T run() throws SQLException, JMSException;
    }

    synchronized <T> T read(Sql.Call<T> call) throws JMSException {
        return guarded(() -> current().read(call));
    }

    synchronized Long send(Envelope envelope) throws JMSException {
        return guarded(() -> transacted || outer() != null ? current().send(envelope) : alone(envelope::enqueue));
    }

    synchronized PgaqMessage take(Source source, Transaction.Reader reader) throws JMSException {
        return guarded(() -> {
            try {
                return current().take(source, reader);
            } catch (SQLException e) {
                if (!Sql.isIllegible(e)) {
                    throw e;
                }
                // The server has counted an attempt, but does not say at which message.
                Errors.LOG.log(Level.WARNING, "queue " + source.queue().name() + ": " + e.getMessage());
                return null;
            }
        });
    }

    /** The connection of the current transaction, or null if the session has none to share. */
    synchronized Connection share() throws JMSException {
        return guarded(() -> {
            if (!transacted && outer() == null) {
                return null;
            }
            Transaction transaction = current();
            transaction.share();
            return transaction.jdbc();
        });
    }

    synchronized boolean isInOuterTransaction() throws JMSException {
        return guarded(() -> outer() != null);
    }

    synchronized void commit() throws JMSException {
        if (workWasLost) {
            rollback("an earlier message of the session was lost with its connection");
            throw lostWork();
        } else if (own != null && own.hasFailed()) {
            String reason = "a statement of the transaction had failed, so it was rolled back";
            rollback(reason);
            throw new TransactionRolledBackException(reason, "25P02");
        } else if (own != null) {
            commitOwn();
        }
    }

    private void commitOwn() throws JMSException {
        try {
            own.jdbc().commit();
            own.forget();
        } catch (SQLException e) {
            if (hasLost(e)) {
                // Nobody knows whether it committed, so this is no TransactionRolledBackException.
                JMSException error = lose(e);
                workWasLost = false;
                throw error;
            }
            recordFailures(own.forget(), e.getMessage(), null);
            throw Errors.because(e, new TransactionRolledBackException(e.getMessage(), e.getSQLState()));
        }
    }

    /** It cannot fail: if the connection is lost, the server rolls back. */
    synchronized void rollback(String reason) {
        if (own != null) {
            try {
                Map<Source, List<Long>> failed = own.hasBegun() ? own.forget() : Map.of();
                own.jdbc().rollback();
                recordFailures(failed, reason, null);
            } catch (SQLException e) {
                lose(e);
            }
        }
        workWasLost = false;
    }

    /** Dooms the caller's outer transaction, if the session has worked in it. */
    synchronized void rollbackOuter(String reason) throws JMSException {
        guarded(() -> {
            OuterTransaction outer = joined.isEmpty() ? null : outerTransactions.current(transacted);
            if (outer != null && joined.containsKey(Sql.driver(outer.connection()))) {
                outer.setRollbackOnly(reason);
            }
            return null;
        });
    }

    /** Gives its connections back to their pool, unless a transaction is open. */
    synchronized void releaseConnections() {
        if (own == null || !own.hasBegun()) {
            closeConnections();
        }
    }

    synchronized void close() {
        rollback("the session was closed before the message was acknowledged");
        closed = true;
        closeConnections();
    }

    private Transaction current() throws SQLException, JMSException {
        Transaction outer = outer();
        if (outer != null) {
            return outer;
        } else if (workWasLost && transacted) {
            throw lostWork();
        }
        return own();
    }

    private Transaction own() throws SQLException {
        if (own == null) {
            Connection jdbc = connections.open();
            try {
                jdbc.setAutoCommit(false);
                own = new Transaction(jdbc);
                if (!transacted) {
                    own.ignoreDefaultIsolation();
                }
            } catch (SQLException e) {
                Sql.closeQuietly(jdbc);
                throw e;
            }
        }
        return own;
    }

    private Transaction outer() throws SQLException {
        OuterTransaction outer = outerTransactions.current(transacted);
        if (outer == null) {
            return null;
        }
        Connection jdbc = outer.connection();
        Connection key = Sql.driver(jdbc);
        Transaction transaction = joined.get(key);
        if (transaction == null) {
            transaction = new Transaction(jdbc);
            transaction.share();
            outer.afterCompletion((failure, idle) -> leave(key, failure, idle));
            joined.put(key, transaction);
            // Or each consumer in a container would keep two of the pool's connections.
            if (own != null && !own.isShared()) {
                releaseConnections();
            }
        }
        return transaction;
    }

    private synchronized void leave(Connection key, String failure, Connection idle) {
        Map<Source, List<Long>> received = joined.remove(key).forget();
        if (failure != null) {
            recordFailures(received, failure, idle);
        }
        if (closed) {
            closeConnections();
        }
    }

    /** The attempts count even if this fails. */
    private void recordFailures(Map<Source, List<Long>> failed, String reason, Connection idle) {
        try {
            for (Map.Entry<Source, List<Long>> ids : failed.entrySet()) {
                Sql.Call<Void> record = jdbc -> ids.getKey().recordFailure(jdbc, ids.getValue(), reason);
                if (idle == null) {
                    alone(record);
                } else {
                    new Transaction(idle).read(record);
                }
            }
        } catch (SQLException e) {
            Errors.LOG.log(Level.DEBUG, "could not record why an attempt failed", e);
        }
    }

    /** Runs a call in a transaction of its own, in one round trip. */
    private <T> T alone(Sql.Call<T> call) throws SQLException {
        if (own().hasBegun()) {
            if (spare == null) {
                spare = connections.openWithAutoCommit();
            }
            return Sql.retrying(spare, call);
        }
        Connection jdbc = own.jdbc();
        jdbc.setAutoCommit(true);
        try {
            return Sql.retrying(jdbc, call);
        } finally {
            if (!jdbc.isClosed()) {
                jdbc.setAutoCommit(false);
            }
        }
    }

    private <T> T guarded(Work<T> work) throws JMSException {
        if (closed) {
            throw Errors.closed("session");
        }
        boolean hadWork = own != null && own.hasBegun();
        try {
            return work.run();
        } catch (SQLException e) {
            if (own != null && hasLost(e)) {
                workWasLost |= hadWork;
                throw lose(e);
            }
            throw Errors.of(e);
        }
    }

    /** A pool closes a connection on which the application has met a fatal error, and then gives no SQLSTATE. */
    private boolean hasLost(SQLException e) {
        try {
            return Sql.isLost(e) || own.jdbc().isClosed();
        } catch (SQLException unusable) {
            return true;
        }
    }

    private JMSException lose(SQLException cause) {
        Sql.discard(own.jdbc());
        Sql.discard(spare);
        own = null;
        spare = null;
        JMSException error = Errors.of(cause);
        onLoss.accept(error);
        return error;
    }

    private void closeConnections() {
        Sql.closeQuietly(own == null ? null : own.jdbc());
        Sql.closeQuietly(spare);
        own = null;
        spare = null;
    }

    private static JMSException lostWork() {
        return new TransactionRolledBackException("the transaction was lost with its connection", "08006");
    }
}
