-- One row per call of `gridtally verify`.
select run, reproduced, verified, seconds, findings
from read_json($verifications, format = 'newline_delimited', hive_partitioning = false, columns = {
    run: 'bigint', reproduced: 'boolean', verified: 'timestamptz', seconds: 'double', findings: 'varchar[]'
})
