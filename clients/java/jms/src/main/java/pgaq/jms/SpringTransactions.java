package pgaq.jms;

import jakarta.jms.ConnectionFactory;
import java.lang.reflect.Method;
import java.sql.SQLException;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.ConnectionHolder;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.util.ReflectionUtils;

/** Finds the JDBC or JPA transaction that Spring manages on one data source. It loads only if Spring is there. */
final class SpringTransactions implements OuterTransaction.Finder {
    /** It is protected, and nothing public says the same. */
    private static final Method IS_ACTIVE = ReflectionUtils.findMethod(ConnectionHolder.class, "isTransactionActive");

    static {
        ReflectionUtils.makeAccessible(IS_ACTIVE);
    }

    private final DataSource dataSource;
    private final ConnectionFactory factory;

    private SpringTransactions(DataSource dataSource, ConnectionFactory factory) {
        this.dataSource = dataSource;
        this.factory = factory;
    }

    static OuterTransaction.Finder on(DataSource dataSource, ConnectionFactory factory) {
        return new SpringTransactions(dataSource, factory);
    }

    /** Spring's proxy would give a transaction's connection also to whoever needs one of their own. */
    static DataSource withoutProxy(DataSource dataSource) {
        return dataSource instanceof TransactionAwareDataSourceProxy proxy ? proxy.getTargetDataSource() : dataSource;
    }

    /** A session that is not transacted sends at once, as JMS says. A request that awaits its reply relies on that. */
    @Override
    public SpringTransaction current(boolean sessionIsTransacted) throws SQLException {
        if (!sessionIsTransacted || !TransactionSynchronizationManager.isSynchronizationActive()) {
            return null;
        }
        TemplateSession.watch(factory);
        if (!TransactionSynchronizationManager.isActualTransactionActive()
                || TransactionSynchronizationManager.isCurrentTransactionReadOnly()) {
            return null;
        }
        for (TransactionSynchronization registered : TransactionSynchronizationManager.getSynchronizations()) {
            if (registered instanceof SpringTransaction known && known.wasFoundBy(this)) {
                return known.hasEnded() ? null : known;
            }
        }
        if (!(TransactionSynchronizationManager.getResource(dataSource) instanceof ConnectionHolder holder)
                || !belongsToTransactionManager(holder) || holder.getConnection().getAutoCommit()) {
            return null;
        }
        SpringTransaction found = new SpringTransaction(this, holder.getConnection());
        TransactionSynchronizationManager.registerSynchronization(found);
        return found;
    }

    /**
     * During a transaction on another database, JdbcTemplate also leaves a connection here, which nobody commits. That
     * one is marked as synchronised but not as active. JPA's has neither mark, and that of JDBC has both.
     */
    private static boolean belongsToTransactionManager(ConnectionHolder holder) {
        return !holder.isSynchronizedWithTransaction() || (Boolean) ReflectionUtils.invokeMethod(IS_ACTIVE, holder);
    }
}
