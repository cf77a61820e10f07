package pgaq.jms;

import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicReference;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;

/** An XA session's part in a global transaction. The driver does the two phases, and this follows them. */
final class XaBranch implements XAResource, OuterTransaction {
    private final javax.sql.XAConnection physical;
    private final Connection jdbc;
    private final Transaction state;
    private final XAResource driver;
    private final AtomicReference<Listener> listener = new AtomicReference<>();
    private volatile boolean active;
    /** The thread that has started the last transaction. */
    private volatile Thread worker;
    /** Another thread has failed that transaction, as at a timeout, so the worker takes it to be open still. */
    private volatile boolean takenAway;
    /** The transaction that has been started here, until it is committed or rolled back. */
    private Xid unfinished;
    private boolean closing;

    XaBranch(javax.sql.XAConnection physical) throws SQLException {
        this.physical = physical;
        try {
            jdbc = physical.getConnection();
            state = new Transaction(jdbc);
            driver = physical.getXAResource();
            // A transaction that has sent a notification cannot be prepared.
            Sql.run(jdbc, "set pgaq.notify = off");
        } catch (SQLException e) {
            physical.close();
            throw e;
        }
    }

    /** What the worker does after a timeout must not commit by itself, as work outside a transaction does. */
    OuterTransaction ifActive(boolean sessionIsTransacted) throws SQLException {
        boolean wasActive = active; // Read first, since takenAway is set before this is cleared.
        if (takenAway && Thread.currentThread() == worker) {
            throw new SQLException("the transaction manager has rolled the transaction back, as it does at a "
                    + "timeout; begin another", "40000");
        }
        return wasActive ? this : null;
    }

    @Override
    public Connection connection() {
        return jdbc;
    }

    @Override
    public void afterCompletion(Listener next) {
        listener.set(next);
    }

    @Override
    public void setRollbackOnly(String reason) {
        throw new UnsupportedOperationException("the transaction manager rolls an XA session back");
    }

    /** Programs close a session before their transaction manager commits, so the connection may have to stay. */
    synchronized void close() {
        closing = true;
        if (unfinished == null) {
            try {
                physical.close();
            } catch (SQLException e) {
                Errors.LOG.log(Level.DEBUG, "could not close a connection", e);
            }
        }
    }

    @Override
    public synchronized void start(Xid xid, int flags) throws XAException {
        driver.start(xid, flags);
        unfinished = xid;
        worker = Thread.currentThread();
        takenAway = false;
        active = true;
    }

    @Override
    public void end(Xid xid, int flags) throws XAException {
        if (flags == TMFAIL) {
            noteIfTakenAway(xid);
        }
        driver.end(xid, flags);
        active = false;
    }

    @Override
    public int prepare(Xid xid) throws XAException {
        refuseIfFailed(xid);
        try {
            int vote = driver.prepare(xid);
            if (vote == XA_RDONLY) {
                finish(xid, true);
            }
            return vote;
        } catch (XAException e) {
            finishIfRolledBack(xid, e);
            throw e;
        }
    }

    @Override
    public void commit(Xid xid, boolean onePhase) throws XAException {
        refuseIfFailed(xid);
        try {
            driver.commit(xid, onePhase);
        } catch (XAException e) {
            finish(xid, false);
            throw e;
        }
        finish(xid, true);
    }

    @Override
    public void rollback(Xid xid) throws XAException {
        noteIfTakenAway(xid);
        try {
            driver.rollback(xid);
        } finally {
            finish(xid, false);
        }
    }

    private void noteIfTakenAway(Xid xid) {
        if (active && Thread.currentThread() != worker && isUnfinished(xid)) {
            takenAway = true;
        }
    }

    /** PostgreSQL would answer by rolling back, with no error, and the other resources would commit. */
    private void refuseIfFailed(Xid xid) throws XAException {
        if (isUnfinished(xid) && state.hasFailed()) {
            rollback(xid);
            throw new XAException(XAException.XA_RBROLLBACK);
        }
    }

    /** After such an error the transaction manager does not call again. */
    private void finishIfRolledBack(Xid xid, XAException e) {
        if (e.errorCode >= XAException.XA_RBBASE && e.errorCode <= XAException.XA_RBEND) {
            finish(xid, false);
        }
    }

    private synchronized boolean isUnfinished(Xid xid) {
        return unfinished != null && unfinished.getFormatId() == xid.getFormatId()
                && Arrays.equals(unfinished.getGlobalTransactionId(), xid.getGlobalTransactionId())
                && Arrays.equals(unfinished.getBranchQualifier(), xid.getBranchQualifier());
    }

    /** Recovery also ends transactions that were started elsewhere, which change nothing here. */
    private void finish(Xid xid, boolean committed) {
        if (!isUnfinished(xid)) {
            return;
        }
        active = false;
        Listener told = listener.getAndSet(null);
        if (told != null) {
            told.completed(committed ? null : ROLLED_BACK, jdbc);
        }
        synchronized (this) {
            unfinished = null;
            if (closing) {
                close();
            }
        }
    }

    @Override
    public Xid[] recover(int flags) throws XAException {
        return driver.recover(flags);
    }

    @Override
    public void forget(Xid xid) throws XAException {
        driver.forget(xid);
    }

    /** PostgreSQL cannot join a transaction from a second connection. */
    @Override
    public boolean isSameRM(XAResource other) {
        return other == this;
    }

    @Override
    public int getTransactionTimeout() throws XAException {
        return driver.getTransactionTimeout();
    }

    @Override
    public boolean setTransactionTimeout(int seconds) throws XAException {
        return driver.setTransactionTimeout(seconds);
    }
}
