package pgaq.jms;

import java.util.Hashtable;
import java.util.function.Supplier;
import javax.naming.ConfigurationException;
import javax.naming.Context;
import javax.naming.InitialContext;
import javax.naming.Name;
import javax.naming.NameNotFoundException;
import javax.naming.NamingException;
import javax.naming.OperationNotSupportedException;
import javax.naming.spi.InitialContextFactory;
import org.postgresql.ds.PGSimpleDataSource;
import org.postgresql.ds.common.BaseDataSource;
import org.postgresql.xa.PGXADataSource;

/**
 * JNDI for a program that has no application server. {@code java.naming.provider.url} is a JDBC URL. The names are
 * {@code ConnectionFactory}, {@code XAConnectionFactory}, {@code Queues/NAME} and {@code Topics/NAME}, as in Oracle's.
 */
public final class PgaqInitialContextFactory implements InitialContextFactory {
    private static final String QUEUES = "Queues/";
    private static final String TOPICS = "Topics/";

    @Override
    public Context getInitialContext(Hashtable<?, ?> environment) throws NamingException {
        return new Names(environment,
                new PgaqConnectionFactory(configured(PGSimpleDataSource::new, environment)),
                new PgaqXAConnectionFactory(configured(PGXADataSource::new, environment)));
    }

    private static <S extends BaseDataSource> S configured(Supplier<S> kind, Hashtable<?, ?> environment)
            throws NamingException {
        if (!(environment.get(Context.PROVIDER_URL) instanceof String url)
                || org.postgresql.Driver.parseURL(url, null) == null) {
            throw new ConfigurationException(Context.PROVIDER_URL + " must be like jdbc:postgresql://host/database");
        }
        S source = kind.get();
        source.setUrl(url);
        if (environment.get(Context.SECURITY_PRINCIPAL) instanceof String user) {
            source.setUser(user);
        }
        if (environment.get(Context.SECURITY_CREDENTIALS) instanceof String password) {
            source.setPassword(password);
        }
        return source;
    }

    /** It can only be looked in. */
    private static final class Names extends InitialContext {
        private final Hashtable<?, ?> environment;
        private final PgaqConnectionFactory plain;
        private final PgaqXAConnectionFactory xa;

        Names(Hashtable<?, ?> environment, PgaqConnectionFactory plain, PgaqXAConnectionFactory xa)
                throws NamingException {
            super(true);
            this.environment = environment;
            this.plain = plain;
            this.xa = xa;
        }

        @Override
        public Object lookup(String name) throws NamingException {
            if (name.startsWith(QUEUES)) {
                return new PgaqQueue(name.substring(QUEUES.length()));
            } else if (name.startsWith(TOPICS)) {
                return new PgaqTopic(name.substring(TOPICS.length()));
            }
            return switch (name) {
                case "ConnectionFactory", "QueueConnectionFactory", "TopicConnectionFactory" -> plain;
                case "XAConnectionFactory" -> xa;
                default -> throw new NameNotFoundException(
                        name + " is none of ConnectionFactory, XAConnectionFactory, Queues/NAME and Topics/NAME");
            };
        }

        @Override
        public Object lookup(Name name) throws NamingException {
            return lookup(name.toString());
        }

        @Override
        public Hashtable<?, ?> getEnvironment() {
            return new Hashtable<>(environment);
        }

        @Override
        protected Context getDefaultInitCtx() throws NamingException {
            throw new OperationNotSupportedException("pgaq's names can only be looked up");
        }
    }
}
