"""Names, ways to bind them, and made-up values, to be crossed."""

NAMES = [
    "password", "DB_PASSWORD", "dbPassword", "Password", "passwd", "MYSQL_PWD", "SMTP_PASS", "PGPASSWORD",
    "passphrase", "secret", "client_secret", "JWT_SECRET", "SECRET_KEY_BASE", "aws_secret_access_key", "API_KEY",
    "apiKey", "x-api-key",
    "private_key", "AZURE_OPENAI_KEY", "GITLAB_TOKEN", "access_token", "loginToken", "auth.token", "AccountKey",
    "spring.datasource.password", "API_KEY_2", "encryption_key",
]  # fmt: skip
SYNTAXES = [
    "{n}={v}", "export {n}={v}\nls", 'export {n}="{v}"', "{n}='{v}' ./run", "docker run -e {n}={v} app", "ENV {n} {v}",
    '$env:{n} = "{v}"', "set {n}={v}", '{n} = "{v}"', "{n} = '{v}'  # keep", '{n} := "{v}"', "const {n} = `{v}`;",
    '{n}: str = "{v}"', 'connect(user="a", {n}="{v}")', 'os.environ["{n}"] = "{v}"', "'{n}' => '{v}',", '{n} = b"{v}"',
    '#define {n} "{v}"', '{{"{n}": "{v}"}}', 'the body was {{"{n}":"{v}"}}', "{{'{n}': '{v}'}}", '{{ {n}: "{v}" }}',
    '[{{"name": "{n}", "value": "{v}"}}]', "db:\n  {n}: {v}\n  port: 1", '{n}: "{v}"', "{n}: |\n  {v}\n",
    "- name: {n}\n  value: {v}\n", "[db]\n{n}  = {v}\n", "<{n}>{v}</{n}>", '<db {n}="{v}"/>',
    '<add key="{n}" value="{v}" />', '<property name="{n}">{v}</property>', "**{n}:** {v}", "- **{n}**: `{v}`",
    "| {n} | {v} |", "GET / HTTP/1.1\r\n{n}: {v}\r\n", 'curl -H "{n}: {v}" host', "Server=db;User Id=a;{n}={v};Port=1",
    "host=db {n}={v} sslmode=require", "tool --{n} {v} --verbose", "tool --{n}={v}", 'tool --{n} "{v}"',
    'my {n} is "{v}".', "{n}={v}&user=jane",
]  # fmt: skip
VALUES = [
    "supersecret", "Hunter2024x", "Pa55&word99", "a1b2c3d4e5f6a7b8c9d0", "9944b09199c62bcf9418ad846dd0e4bb",
    "p@ss#W0rd!",
    "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYzQ8w3Lk2Vd", "c2VjcmV0LXZhbHVlLTEyMw==", "correct-horse-battery", "Tr0ub4dor$3",
    "3f9a1c7b-e2d8-4f60-a5b7-c9d1e3f50718", "Zürich#2024ß",
]  # fmt: skip
