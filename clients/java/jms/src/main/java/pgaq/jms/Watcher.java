package pgaq.jms;

import jakarta.jms.InvalidClientIDException;
import jakarta.jms.JMSException;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.postgresql.PGNotification;

/**
 * The one database session that a JMS connection keeps for what must outlast a transaction: listening for
 * notifications, and its {@link Hold}s. It is opened when first needed. If it is lost, all of that is set up again.
 */
final class Watcher {
    static final Duration SWEEP_INTERVAL = Duration.ofSeconds(10);
    /** The driver cannot be interrupted while it waits for notifications, so others get their turn this often. */
    private static final int TURN_MILLIS = 20;
    private static final Duration RECONNECT_PAUSE = Duration.ofSeconds(1);

    private final ConnectionSource connections;
    private final boolean knownToBeDirect;
    private final Consumer<JMSException> onLoss;
    private final Set<Lull> lulls = ConcurrentHashMap.newKeySet();
    private final Signal closing = new Signal();
    private final AtomicBoolean started = new AtomicBoolean();
    private volatile boolean closed;

    /** It guards the fields below. */
    private final Lock turn = new ReentrantLock(true);
    /** With the number of users of each. A temporary topic comes before its subscribers. */
    private final Map<Hold, Integer> holds = new LinkedHashMap<>();
    private Connection jdbc;
    private Channels channels;
    private boolean behindPooler;
    private long nextSweep;

    Watcher(ConnectionSource connections, boolean knownToBeDirect, Consumer<JMSException> onLoss) {
        this.connections = connections;
        this.knownToBeDirect = knownToBeDirect;
        this.onLoss = onLoss;
    }

    interface Work<T> {
        T on(Connection jdbc) throws SQLException, JMSException;
    }

    /** Drops what crashed programs have left behind. If it cannot, somebody else will. */
    static void sweep(Connection jdbc) throws SQLException {
        try {
            Sql.run(jdbc, "select pgaq.drop_abandoned()");
        } catch (SQLException e) {
            if (Sql.isLost(e)) {
                throw e;
            }
            Errors.LOG.log(Level.DEBUG, "could not drop abandoned temporary queues", e);
        }
    }

    void start() {
        if (started.compareAndSet(false, true)) {
            Threads.daemon("watcher", this::watch).start();
        }
    }

    /** Has the lull woken when its queue gets a message. */
    void add(Lull lull) {
        lulls.add(lull);
        if (lull.isLong()) {
            start();
        }
    }

    void remove(Lull lull) {
        lulls.remove(lull);
    }

    /** Runs work under autocommit, and keeps this connection's other threads out meanwhile. */
    <T> T call(Work<T> work) throws JMSException {
        turn.lock();
        try {
            if (closed) {
                throw Errors.closed("connection");
            }
            connect();
            start();
            return work.on(jdbc);
        } catch (SQLException e) {
            if (Sql.isLost(e)) {
                lose(e);
            }
            throw Errors.of(e);
        } finally {
            turn.unlock();
        }
    }

    /** Gives how many users this connection now has for the hold, or 0 if another connection has it to itself. */
    int acquire(Hold hold) throws JMSException {
        return call(on -> {
            if (behindPooler && hold.isTemporary()) {
                throw new JMSException("temporary destinations and non-durable subscribers need a connection that "
                        + "passes no pooler; give the factory one with setDirectDataSource", "0A000");
            } else if (!holds.containsKey(hold) && !behindPooler && !Sql.retrying(on, hold::acquire)) {
                return 0;
            }
            return holds.merge(hold, 1, Integer::sum);
        });
    }

    /** It cannot fail: what a lost connection held is freed by the server. */
    void release(Hold hold) {
        turn.lock();
        try {
            boolean wasLast = holds.remove(hold, 1);
            holds.computeIfPresent(hold, (same, users) -> users - 1);
            if (wasLast && jdbc != null && !behindPooler) {
                Sql.retrying(jdbc, hold::release);
            }
        } catch (SQLException e) {
            lose(e);
        } finally {
            turn.unlock();
        }
    }

    /** Leaves the database session as it found it, since a pool will lend it out again. */
    void close() {
        closed = true;
        closing.raise();
        turn.lock();
        try {
            if (jdbc != null && !behindPooler) {
                channels.follow(jdbc, Set.of());
                for (Hold hold : holds.keySet()) {
                    Sql.retrying(jdbc, hold::release);
                }
                Sql.driver(jdbc).getNotifications();
            }
            Sql.closeQuietly(jdbc);
        } catch (SQLException e) {
            Sql.discard(jdbc);
        } finally {
            jdbc = null;
            turn.unlock();
        }
    }

    private void watch() {
        try {
            while (!closed) {
                if (!takeTurn()) {
                    closing.await(0, RECONNECT_PAUSE.toNanos());
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /** Says whether it could listen. */
    private boolean takeTurn() {
        turn.lock();
        try {
            if (closed) {
                return false;
            }
            connect();
            sweepIfDue();
            if (behindPooler) {
                return false;
            }
            channels.follow(jdbc, lulls);
            for (PGNotification notification : Sql.driver(jdbc).getNotifications(TURN_MILLIS)) {
                channels.wake(notification, lulls);
            }
            return true;
        } catch (SQLException e) {
            lose(e);
            return false;
        } finally {
            turn.unlock();
        }
    }

    /** This also finds out whether the server still answers. */
    private void sweepIfDue() throws SQLException {
        if (System.nanoTime() - nextSweep >= 0) {
            nextSweep = System.nanoTime() + SWEEP_INTERVAL.toNanos();
            sweep(jdbc);
        }
    }

    private void connect() throws SQLException {
        if (jdbc != null) {
            return;
        }
        Connection opened = connections.openWithAutoCommit();
        try {
            // A pooler makes up the process id that it gives its client. Locks would stay with its server sessions.
            behindPooler = !knownToBeDirect
                    && !Sql.test(opened, "select pg_backend_pid() = ?", Sql.driver(opened).getBackendPID());
            if (!behindPooler) {
                regainHolds(opened);
            }
        } catch (SQLException e) {
            Sql.discard(opened);
            throw e;
        }
        jdbc = opened;
        channels = new Channels();
        nextSweep = System.nanoTime();
    }

    private void regainHolds(Connection opened) throws SQLException {
        for (Hold hold : holds.keySet()) {
            try {
                if (!Sql.retrying(opened, hold::acquire)) {
                    onLoss.accept(new InvalidClientIDException("another connection has taken the client id"));
                }
            } catch (SQLException e) {
                if (Sql.isLost(e)) {
                    throw e;
                }
                onLoss.accept(Errors.of(e));
            }
        }
    }

    /** An outage is reported once, and not at each try to connect. */
    private void lose(SQLException cause) {
        if (jdbc != null) {
            Sql.discard(jdbc);
            jdbc = null;
            onLoss.accept(Errors.of(cause));
        }
    }
}
