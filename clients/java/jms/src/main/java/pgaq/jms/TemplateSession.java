package pgaq.jms;

import jakarta.jms.ConnectionFactory;
import org.springframework.jms.connection.JmsResourceHolder;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;

/**
 * Looks after the session that JmsTemplate keeps for the length of a transaction. The template goes on using it in
 * the callbacks that follow the commit, but Spring commits it no more, so what those send would be lost.
 */
final class TemplateSession implements TransactionSynchronization {
    private final ConnectionFactory factory;
    /** A session from before the transaction is a listener container's, or a JmsTransactionManager's. */
    private final Object foreign;

    private TemplateSession(ConnectionFactory factory) {
        this.factory = factory;
        this.foreign = TransactionSynchronizationManager.getResource(factory);
    }

    /** Call it before the template opens a session in the current transaction. */
    static void watch(ConnectionFactory factory) {
        if (TransactionSynchronizationManager.getSynchronizations().stream()
                .noneMatch(other -> other instanceof TemplateSession watched && watched.factory == factory)) {
            TransactionSynchronizationManager.registerSynchronization(new TemplateSession(factory));
        }
    }

    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    /** This commits for the afterCommit callbacks. Those for afterCompletion then get sessions of their own. */
    @Override
    public void afterCompletion(int status) {
        Object session = TransactionSynchronizationManager.getResource(factory);
        if (session != null && session != foreign) {
            TransactionSynchronizationManager.unbindResource(factory);
            if (status == STATUS_COMMITTED) {
                Errors.run(((JmsResourceHolder) session)::commitAll);
            }
        }
    }
}
