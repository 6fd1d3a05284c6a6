database_name: grounded
sqlalchemy_uri: postgresql+psycopg2://USER@HOST/DATABASE
allow_csv_upload: false
extra: {}
uuid: f691cc48-7cac-566b-adaf-681605bc95ae
version: 1.0.0
