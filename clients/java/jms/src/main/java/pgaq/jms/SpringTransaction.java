package pgaq.jms;

import jakarta.jms.TransactionRolledBackRuntimeException;
import java.lang.System.Logger.Level;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.springframework.transaction.TransactionSystemException;
import org.springframework.transaction.support.TransactionSynchronization;

/** One of Spring's transactions that sessions have joined. */
final class SpringTransaction implements OuterTransaction, TransactionSynchronization {
    private final SpringTransactions finder;
    private final Connection jdbc;
    private final Transaction state;
    private final boolean wasUnused;
    private final List<Listener> listeners = new ArrayList<>();
    private String rollbackReason;
    private boolean joinedInTime;
    private boolean ended;
    private boolean committed;
    private boolean reportIsDeferred;

    SpringTransaction(SpringTransactions finder, Connection jdbc) throws SQLException {
        this.finder = finder;
        this.jdbc = jdbc;
        this.state = new Transaction(jdbc);
        this.wasUnused = !state.hasBegun();
    }

    boolean wasFoundBy(SpringTransactions other) {
        return finder == other;
    }

    boolean hasEnded() {
        return ended;
    }

    /** For whoever ends the transaction, and so learns why a commit has failed. They must call {@link #report}. */
    void deferReport() {
        reportIsDeferred = true;
    }

    /** Tells the sessions of the outcome. The reason for a rollback may be null. */
    void report(String reason, Connection idle) {
        String failure = reason != null ? reason : Objects.requireNonNullElse(rollbackReason, ROLLED_BACK);
        listeners.forEach(listener -> listener.completed(committed ? null : failure, idle));
    }

    @Override
    public Connection connection() {
        return jdbc;
    }

    @Override
    public void afterCompletion(Listener listener) {
        listeners.add(listener);
    }

    @Override
    public void afterCompletion(int status) {
        ended = true;
        committed = status == STATUS_COMMITTED;
        if (committed && !joinedInTime) {
            commitLateWork();
        }
        if (!reportIsDeferred) {
            report(null, state.hasBegun() ? null : jdbc);
        }
    }

    @Override
    public void setRollbackOnly(String reason) {
        rollbackReason = reason;
    }

    /** It must know of the end before any callback of the application's sends a message. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    /** After a TransactionException of its own, Spring would take the rollback for done, and leave it out. */
    @Override
    public void beforeCommit(boolean readOnly) {
        if (rollbackReason != null) {
            throw new TransactionRolledBackRuntimeException("a JMS session has rolled back: " + rollbackReason);
        } else if (state.hasFailed()) {
            throw new TransactionRolledBackRuntimeException("a statement of the transaction had failed", "25P02");
        }
    }

    /** Spring calls this only if a session had joined by the end of the commit, which includes JPA's flush. */
    @Override
    public void afterCommit() {
        joinedInTime = true;
        ended = true;
    }

    /**
     * To an afterCommit callback the transaction still looks open. So what it sends has begun another, which Spring
     * does not end. That is committed here, unless it holds the application's own statements.
     */
    private void commitLateWork() {
        if (!wasUnused) {
            Errors.LOG.log(Level.WARNING, "an afterCommit callback has run SQL and then used JMS, and Spring may "
                    + "commit neither; give it a transaction with REQUIRES_NEW");
            return;
        }
        try {
            jdbc.commit();
        } catch (SQLException e) {
            throw new TransactionSystemException("could not commit what an afterCommit callback has sent", e);
        }
    }
}
