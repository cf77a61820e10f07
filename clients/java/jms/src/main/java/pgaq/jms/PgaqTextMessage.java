package pgaq.jms;

import jakarta.jms.JMSException;
import jakarta.jms.TextMessage;

class PgaqTextMessage extends PgaqMessage implements TextMessage {
    private String text;

    PgaqTextMessage(String text) {
        this.text = text;
    }

    @Override
    Kind kind() {
        return Kind.TEXT;
    }

    @Override
    Object body() {
        return text;
    }

    @Override
    public String getText() {
        return text;
    }

    @Override
    public void setText(String text) throws JMSException {
        requireWritable();
        this.text = text;
    }

    @Override
    public void clearBody() {
        super.clearBody();
        text = null;
    }
}
