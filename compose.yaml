# The bot with Solr and PostgreSQL. Put FOODHUNTER_TOKEN and POSTGRES_PASSWORD in .env, then
# run `docker compose up --build`. No port is published: only the bot can reach the two servers.
name: foodhunter

services:
  bot:
    build: .
    env_file: .env # any other FOODHUNTER_ setting
    environment:
      FOODHUNTER_TOKEN: ${FOODHUNTER_TOKEN:?put the token from BotFather in .env}
      FOODHUNTER_DATA_DIR: /data
      FOODHUNTER_DATABASE_URL: postgresql+psycopg://foodhunter@postgres/foodhunter
      FOODHUNTER_SOLR_URL: http://solr:8983/solr/reviews
      # Outside the URL, so that a password may hold any character.
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?choose a password and put it in .env}
    volumes:
      - data:/data
    depends_on:
      postgres:
        condition: service_healthy
      solr:
        condition: service_healthy
    restart: unless-stopped

  solr:
    image: solr:10
    command: [solr-foreground, --user-managed]
    environment:
      SOLR_LOGS_REQUESTLOG_ENABLED: "false" # it would record what people ask
    volumes:
      - solr:/var/solr
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://localhost:8983/solr/admin/info/system"]
      interval: 10s
      start_period: 60s
    restart: unless-stopped

  postgres:
    image: postgres:18
    environment:
      POSTGRES_USER: foodhunter
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      # Over TCP, which stays closed until the first start has created the database.
      test: [CMD, pg_isready, --host=localhost, --username=foodhunter]
      interval: 10s
      start_period: 30s
    restart: unless-stopped

volumes:
  data:
  solr:
  postgres:
