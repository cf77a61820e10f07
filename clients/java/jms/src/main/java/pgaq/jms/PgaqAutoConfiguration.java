package pgaq.jms;

import jakarta.jms.ConnectionFactory;
import java.time.Duration;
import javax.sql.DataSource;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnSingleCandidate;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.Environment;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.core.JmsOperations;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.ReflectionUtils;

/**
 * Gives a Spring Boot application JMS on its own data source.
 *
 * <p>Boot still makes the template and the listeners' factory, so that all of {@code spring.jms} applies. This adjusts
 * them afterwards, and names Boot's classes only in text, since Boot 4 has moved them.
 */
@AutoConfiguration(
        afterName = {
            "org.springframework.boot.autoconfigure.jdbc.DataSourceAutoConfiguration",
            "org.springframework.boot.jdbc.autoconfigure.DataSourceAutoConfiguration"},
        beforeName = {
            "org.springframework.boot.autoconfigure.jms.JmsAutoConfiguration",
            "org.springframework.boot.jms.autoconfigure.JmsAutoConfiguration"})
@ConditionalOnClass({JmsTemplate.class, DataSourceTransactionManager.class})
public class PgaqAutoConfiguration {
    private static final String TEMPLATE = "jmsTemplate";
    private static final String LISTENER_FACTORY = "jmsListenerContainerFactory";

    @Bean
    @ConditionalOnMissingBean(ConnectionFactory.class)
    @ConditionalOnSingleCandidate(DataSource.class)
    PgaqConnectionFactory jmsConnectionFactory(DataSource dataSource, Environment environment) {
        PgaqConnectionFactory factory = new PgaqConnectionFactory(dataSource);
        Binder settings = Binder.get(environment);
        settings.bind("pgaq.jms.poll-interval", Duration.class).ifBound(factory::setPollInterval);
        settings.bind("pgaq.jms.allowed-classes", String[].class).ifBound(factory::setAllowedClasses);
        return factory;
    }

    /** Has Boot's template send in the caller's transaction. */
    @Bean
    @ConditionalOnMissingBean(JmsOperations.class)
    static BeanPostProcessor pgaqJmsTemplateAdjuster(Environment environment) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessBeforeInitialization(Object bean, String name) {
                if (TEMPLATE.equals(name) && bean instanceof JmsTemplate template
                        && isPlainPgaq(template.getConnectionFactory())) {
                    template.setSessionTransacted(Binder.get(environment)
                            .bind("spring.jms.template.session.transacted", Boolean.class).orElse(true));
                }
                return bean;
            }
        };
    }

    /** Has Boot's listeners run in the application's transactions, unless they are to have none. */
    @Bean
    @ConditionalOnMissingBean(name = LISTENER_FACTORY)
    static BeanPostProcessor pgaqJmsListenerAdjuster(BeanFactory beans, Environment environment) {
        return new BeanPostProcessor() {
            @Override
            public Object postProcessBeforeInitialization(Object bean, String name) {
                if (!LISTENER_FACTORY.equals(name) || !(bean instanceof DefaultJmsListenerContainerFactory)
                        || !isPlainPgaq(beans.getBeanProvider(ConnectionFactory.class).getIfUnique())
                        || !Binder.get(environment)
                                .bind("spring.jms.listener.session.transacted", Boolean.class).orElse(true)) {
                    return bean;
                }
                PgaqListenerContainerFactory factory = new PgaqListenerContainerFactory();
                ReflectionUtils.shallowCopyFieldState(bean, factory);
                beans.getBeanProvider(PlatformTransactionManager.class).ifUnique(factory::setTransactionManager);
                return factory;
            }
        };
    }

    private static boolean isPlainPgaq(ConnectionFactory factory) {
        return factory instanceof PgaqConnectionFactory own && own.dataSource() != null;
    }
}
