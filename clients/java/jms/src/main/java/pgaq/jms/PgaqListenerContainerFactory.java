package pgaq.jms;

import org.springframework.jms.config.DefaultJmsListenerContainerFactory;
import org.springframework.jms.listener.DefaultMessageListenerContainer;

/** Gives each {@code @JmsListener} a {@link PgaqListenerContainer}. */
public class PgaqListenerContainerFactory extends DefaultJmsListenerContainerFactory {
    @Override
    protected DefaultMessageListenerContainer createContainerInstance() {
        return new PgaqListenerContainer();
    }
}
